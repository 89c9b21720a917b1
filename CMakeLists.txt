cmake_minimum_required(VERSION 3.25)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(LocateLLVM)

project(wavekiln VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Takes a GPU kernel from source to a checked result, with or without a card")

option(WAVEKILN_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WAVEKILN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WAVEKILN_FUZZ "With WAVEKILN_SANITIZE, instrument fully for long runs of libFuzzer" OFF)

include(BuildSettings)
include(Dependencies)
include(Modules)
include(BundledRocm)

add_subdirectory(tools/isa-gen)
add_subdirectory(src)

include(WavekilnKernels)
include(Install)

if(WAVEKILN_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tools/isa-coverage)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
