find_package(ZLIB REQUIRED)
find_package(CLI11 2 REQUIRED)
find_library(WAVEKILN_ZSTD zstd REQUIRED)
find_library(WAVEKILN_LZ4 lz4 REQUIRED)

# LLVM's version file accepts only an exact minor version, so each one is asked for in turn.
foreach(version 22.1 22.0)
  find_package(LLVM ${version} CONFIG QUIET HINTS "${WAVEKILN_LLVM_HINT}")
  if(LLVM_FOUND)
    break()
  endif()
endforeach()
if(NOT LLVM_FOUND OR NOT "AMDGPU" IN_LIST LLVM_TARGETS_TO_BUILD OR NOT TARGET LLVMAMDGPUCodeGen)
  message(FATAL_ERROR "LLVM 22 with the AMDGPU target and static libraries was not found. "
    "Install it (scripts/setup names the packages) or pass -DLLVM_ROOT=/its/prefix.")
endif()
message(STATUS "Using LLVM ${LLVM_PACKAGE_VERSION} in ${LLVM_INSTALL_PREFIX}")

# Polly serves only LTO, which is never run here, and distributions package it separately.
set_target_properties(LLVMExtensions PROPERTIES INTERFACE_LINK_LIBRARIES LLVMSupport)

# lld's and clang's own CMake targets would bring in the shared libLLVM.
find_library(WAVEKILN_LLD_ELF liblldELF.a HINTS "${LLVM_LIBRARY_DIR}" REQUIRED)
find_library(WAVEKILN_LLD_COMMON liblldCommon.a HINTS "${LLVM_LIBRARY_DIR}" REQUIRED)

# The table of clang's flags, by which `cc` reads a command line.
find_library(WAVEKILN_CLANG_OPTIONS libclangOptions.a HINTS "${LLVM_LIBRARY_DIR}" REQUIRED)

# So would MLIR's. lld takes from these only what is used, in any order.
find_library(WAVEKILN_MLIR_IR libMLIRIR.a HINTS "${LLVM_LIBRARY_DIR}" REQUIRED)
cmake_path(GET WAVEKILN_MLIR_IR PARENT_PATH WAVEKILN_MLIR_LIBRARY_DIR)
file(GLOB WAVEKILN_MLIR_STATIC "${WAVEKILN_MLIR_LIBRARY_DIR}/libMLIR*.a")
list(FILTER WAVEKILN_MLIR_STATIC EXCLUDE REGEX "libMLIR[^/]*(Test|CAPI)[^/]*$")

# Without this, the plugin for mlir-opt is left out.
find_library(WAVEKILN_MLIR_SHARED MLIR HINTS "${LLVM_LIBRARY_DIR}")

add_library(wavekiln_llvm_headers INTERFACE)
target_include_directories(wavekiln_llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(wavekiln_llvm_headers INTERFACE -fno-rtti)
endif()

if(WAVEKILN_TESTS)
  # For ordinary programs to put the stand-ins under. The tests that need what is missing are skipped.
  find_library(WAVEKILN_HIP_LIBRARY libamdhip64.so.5 PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES lib)
  find_path(WAVEKILN_HIP_INCLUDE hip/hip_runtime_api.h
    PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
  find_library(WAVEKILN_HSA_LIBRARY hsa-runtime64 PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES lib)
  find_path(WAVEKILN_HSA_INCLUDE hsa/hsa.h PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
endif()
