# The language, warnings and sanitizers of every target in this project.
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)

add_compile_options(
  -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wcast-qual -Wwrite-strings
  -Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough
  # Rows of tables leave out what is zero.
  -Wno-missing-field-initializers)
if(LAPTIME_WERROR)
  add_compile_options(-Werror)
endif()
if(LAPTIME_PORTABLE)
  add_compile_definitions(LAPTIME_PORTABLE)
endif()
if(LAPTIME_SANITIZE)
  add_compile_options(-fsanitize=${LAPTIME_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LAPTIME_SANITIZE})
endif()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
