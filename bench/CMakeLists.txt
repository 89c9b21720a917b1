add_executable(bench-recorded-path recorded_path.cpp)
target_link_libraries(bench-recorded-path PRIVATE wavekiln_timing)

# The tests of the timing model use that one. The others only measure time.
if(WAVEKILN_SANITIZE)
  return()
endif()

find_package(OpenCL)
if(OpenCL_FOUND)
  add_executable(bench-emulator by_hand.cpp emulator.cpp)
  set_source_files_properties(by_hand.cpp PROPERTIES COMPILE_OPTIONS "-march=native;-Wno-psabi")
  target_link_libraries(bench-emulator PRIVATE wavekiln::wavekiln OpenCL::OpenCL)
  target_compile_definitions(bench-emulator PRIVATE CL_TARGET_OPENCL_VERSION=120)
endif()

find_library(WAVEKILN_OPENBLAS openblas)
if(WAVEKILN_OPENBLAS)
  add_executable(bench-matrix matrix.cpp)
  target_link_libraries(bench-matrix PRIVATE wavekiln::wavekiln "${WAVEKILN_OPENBLAS}")
endif()

add_executable(bench-warm-build warm_build.cpp)
target_link_libraries(bench-warm-build PRIVATE wavekiln::wavekiln)

add_executable(bench-launch launch.cpp)
target_link_libraries(bench-launch PRIVATE wavekiln::wavekiln wavekiln_mlir ${CMAKE_DL_LIBS})
