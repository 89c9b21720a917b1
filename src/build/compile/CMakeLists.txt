# The calling side, which holds no code generator.
wavekiln_module(compile
  SOURCES assembler_flags.cpp cache.cpp clang_front_end.cpp compile.cpp control_libraries.cpp
          cuda_toolkit.cpp device_libs_path.cpp format_name.cpp job_runner.cpp job_server.cpp
          macro_flags.cpp message.cpp mlir_front_end.cpp precompiled_header.cpp source.cpp
          toolchain.cpp unused_options.cpp worker_pool.cpp
  EXPOSES support target
  USES container
  LLVM Support)

set_source_files_properties(toolchain.cpp PROPERTIES
  COMPILE_DEFINITIONS WAVEKILN_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
configure_file(older_hip.h "${PROJECT_BINARY_DIR}/share/wavekiln/older_hip.h" COPYONLY)

add_subdirectory(llvm)
add_subdirectory(worker)
