# Runs before project(), so that the clang which comes with LLVM 22 can be the default compiler.

function(wavekiln_is_llvm_22 result candidate)
  execute_process(COMMAND "${candidate}" --version OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version MATCHES "^22\\.")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

set(llvm_prefixes ${LLVM_ROOT} $ENV{LLVM_ROOT} "${CMAKE_CURRENT_SOURCE_DIR}/.tools/conda")
if(LLVM_DIR)
  list(PREPEND llvm_prefixes "${LLVM_DIR}/../../..")
endif()
list(TRANSFORM llvm_prefixes APPEND /bin)

find_program(WAVEKILN_LLVM_CONFIG
  NAMES llvm-config-22 llvm-config22 llvm-config NAMES_PER_DIR
  HINTS ${llvm_prefixes}
  PATHS /usr/lib/llvm-22/bin /usr/lib/llvm22/bin /usr/lib64/llvm22/bin /usr/lib/llvm/22/bin
  VALIDATOR wavekiln_is_llvm_22)

if(WAVEKILN_LLVM_CONFIG)
  execute_process(COMMAND "${WAVEKILN_LLVM_CONFIG}" --cmakedir
    OUTPUT_VARIABLE WAVEKILN_LLVM_HINT OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND "${WAVEKILN_LLVM_CONFIG}" --bindir
    OUTPUT_VARIABLE llvm_bin OUTPUT_STRIP_TRAILING_WHITESPACE)
  # conda's clang has a C library of its own, so the system's other libraries may not fit.
  cmake_path(GET llvm_bin PARENT_PATH llvm_prefix)
  if(EXISTS "${llvm_prefix}/conda-meta")
    list(PREPEND CMAKE_PREFIX_PATH "${llvm_prefix}")
    list(APPEND CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
  endif()
endif()

find_program(CMAKE_C_COMPILER NAMES clang-22 clang NAMES_PER_DIR HINTS "${llvm_bin}")
find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++ NAMES_PER_DIR HINTS "${llvm_bin}")
