include(CMakePackageConfigHelpers)

file(GLOB sources CONFIGURE_DEPENDS *.c internal/*.c)
add_library(laptime_objects OBJECT ${sources})
set_target_properties(laptime_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(laptime_objects PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(laptime_objects PRIVATE LAP_VERSION="${PROJECT_VERSION}")

# Users see `target` as laptime::`name`.
function(laptime_add_library target name file type)
  add_library(${target} ${type} ${ARGN})
  add_library(laptime::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PUBLIC Threads::Threads)
  if(LAPTIME_INSTALL)
    install(TARGETS ${target} EXPORT laptime-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()

laptime_add_library(laptime_shared laptime laptime SHARED $<TARGET_OBJECTS:laptime_objects>)
laptime_add_library(laptime_library static laptime STATIC $<TARGET_OBJECTS:laptime_objects>)
# Threads call back into it when they end, so it must never be unloaded.
target_link_options(laptime_shared PRIVATE LINKER:-z,nodelete)
set(packages laptime)

find_package(PkgConfig QUIET)
if(LAPTIME_HTTP AND PkgConfig_FOUND)
  pkg_check_modules(MICROHTTPD QUIET IMPORTED_TARGET libmicrohttpd>=0.9.71)
endif()
if(LAPTIME_HTTP AND MICROHTTPD_FOUND)
  # An optional part must not break the build, as it would if pkg-config's entry had outlived the files.
  try_compile(can_use_microhttpd ${CMAKE_CURRENT_BINARY_DIR}/probe ${PROJECT_SOURCE_DIR}/cmake/microhttpd_probe.c
    LINK_LIBRARIES ${MICROHTTPD_LDFLAGS} COMPILE_DEFINITIONS ${MICROHTTPD_CFLAGS})
endif()
if(LAPTIME_HTTP AND MICROHTTPD_FOUND AND can_use_microhttpd)
  laptime_add_library(laptime_http http laptime-http SHARED http/server.c)
  target_include_directories(laptime_http PRIVATE .)
  target_link_libraries(laptime_http PUBLIC laptime_shared PRIVATE PkgConfig::MICROHTTPD)
  list(APPEND packages laptime-http)
endif()

if(LAPTIME_INSTALL)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
  set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/laptime)
  # As with the soname, a project that asks for an earlier release gets this one.
  write_basic_package_version_file(laptime-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(EXPORT laptime-targets NAMESPACE laptime:: DESTINATION ${config_folder})
  install(FILES ${PROJECT_SOURCE_DIR}/cmake/laptime-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/laptime-config-version.cmake
    DESTINATION ${config_folder})

  # Relative to the file itself, so that the prefix can be chosen when installing.
  file(RELATIVE_PATH pc_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  foreach(package ${packages})
    configure_file(${PROJECT_SOURCE_DIR}/cmake/${package}.pc.in ${package}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  endforeach()
endif()
