if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "The emulator needs clang's guaranteed tail calls and vector types, but the "
    "compiler is ${CMAKE_CXX_COMPILER_ID}. Install clang 22, or set CMAKE_CXX_COMPILER to it.")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# The build tree has the layout of an installed one, so the parts find each other the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

find_program(WAVEKILN_CCACHE ccache)
if(WAVEKILN_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # ccache needs all of this to serve a source that has a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros "${WAVEKILN_CCACHE}")
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
  -ffunction-sections -fdata-sections)
if(CMAKE_UNITY_BUILD)
  # One file's names would count as shadowing another's.
  add_compile_options(-Wno-shadow)
endif()
add_link_options(-fuse-ld=lld LINKER:--gc-sections LINKER:--as-needed)
# Before glibc 2.34 these were not part of the C library.
string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -lpthread -ldl -lrt")

if(WAVEKILN_SANITIZE)
  set(sanitizers address,undefined)
  # The runtime is shared so that it can be preloaded into programs built without it.
  execute_process(
    COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
    OUTPUT_VARIABLE WAVEKILN_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET WAVEKILN_SANITIZER_RUNTIME PARENT_PATH CMAKE_BUILD_RPATH)
  # The drop-in library spells HIP's types in its own way, which the function check would report.
  add_compile_options(-fsanitize=${sanitizers} -fno-sanitize=function -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${sanitizers} -shared-libsan)
endif()
if(WAVEKILN_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
