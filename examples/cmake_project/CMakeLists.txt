# A project that builds a kernel, embeds it in one program, loads it in another, and tests both with no card.
cmake_minimum_required(VERSION 3.25)
project(saxpy LANGUAGES CXX)

if(WAVEKILN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(wavekiln GIT_REPOSITORY "${WAVEKILN_GIT_URL}" GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(wavekiln)
else()
  find_package(wavekiln REQUIRED)
endif()
enable_testing()

wavekiln_add_kernel(saxpy SOURCES ../saxpy.ll TARGETS gfx942 gfx1100)

add_executable(with-library embedded.cpp)
target_link_libraries(with-library PRIVATE wavekiln::wavekiln)
wavekiln_embed_kernel(with-library saxpy)
add_test(NAME library COMMAND with-library)

# The second program is an ordinary one of HIP's.
find_library(HIP_LIBRARY amdhip64 PATHS /opt/rocm/lib)
find_path(HIP_INCLUDE hip/hip_runtime_api.h PATHS /opt/rocm/include)
if(NOT HIP_LIBRARY OR NOT HIP_INCLUDE)
  message(STATUS "HIP is not installed, so with-hip is left out")
  return()
endif()
add_executable(with-hip ../hip_host.cpp)
target_include_directories(with-hip PRIVATE "${HIP_INCLUDE}")
target_compile_definitions(with-hip PRIVATE __HIP_PLATFORM_AMD__)
target_link_libraries(with-hip PRIVATE "${HIP_LIBRARY}")
foreach(target gfx942 gfx1100)
  wavekiln_add_test(NAME hip-${target} DEVICE emu:${target} CHECK
    COMMAND with-hip $<TARGET_PROPERTY:saxpy,WAVEKILN_FILE>)
endforeach()
