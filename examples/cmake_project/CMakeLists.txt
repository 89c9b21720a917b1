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

add_executable(with-hip ../hip_host.cpp)
target_compile_definitions(with-hip PRIVATE __HIP_PLATFORM_AMD__)
target_link_libraries(with-hip PRIVATE amdhip64)
foreach(target gfx942 gfx1100)
  wavekiln_add_test(NAME hip-${target} DEVICE emu:${target} CHECK
    COMMAND with-hip $<TARGET_PROPERTY:saxpy,WAVEKILN_FILE>)
endforeach()
