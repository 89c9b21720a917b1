wavekiln_module(mlir_worker
  SOURCES host_program.cpp lower.cpp merge.cpp spirv.cpp
  EXPOSES compile lowering
  USES llvm_back_end
  LLVM Coroutines FrontendOpenMP IRReader Linker Passes X86AsmParser X86CodeGen
  LINKS ${WAVEKILN_MLIR_STATIC})
set_source_files_properties(host_program.cpp PROPERTIES COMPILE_DEFINITIONS
  "WAVEKILN_MLIR_LIBRARIES=\"${WAVEKILN_MLIR_LIBRARY_DIR}\";WAVEKILN_SANITIZER_RUNTIME=\"${WAVEKILN_SANITIZER_RUNTIME}\"")

add_executable(wavekiln-mlir-worker main.cpp)
target_link_libraries(wavekiln-mlir-worker PRIVATE wavekiln_mlir_worker)
wavekiln_worker_program(wavekiln-mlir-worker X86)
add_dependencies(wavekiln-mlir-worker wavekiln-worker wavekiln_mlir)
