cmake_minimum_required(VERSION 3.21)
project(laptime VERSION 0.1.0 DESCRIPTION "Where the time went in ML systems" LANGUAGES C)

option(LAPTIME_PROGRAM "Build the laptime program as well as the library" ${PROJECT_IS_TOP_LEVEL})
option(LAPTIME_TESTS "Build the tests" OFF)
option(LAPTIME_WERROR "Treat compiler warnings as errors" OFF)
option(LAPTIME_PORTABLE "Use the portable twins of vector code" OFF)
set(LAPTIME_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/compiler.cmake)
include(GNUInstallDirs)

add_subdirectory(lib)
if(LAPTIME_PROGRAM)
  add_subdirectory(src)
endif()
if(LAPTIME_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
