# The compiling side: the only code that holds a code generator, an assembler or a linker.
wavekiln_module(worker
  SOURCES assembler.cpp assembly_header.cpp callee_resources.cpp device_libs.cpp expansions.cpp ir_reader.cpp
          ir_repair.cpp line_recorder.cpp linker.cpp listing_link.cpp llvm_flags.cpp nvptx.cpp other_llvm.cpp
          pipeline.cpp remembering_parser.cpp report.cpp settle.cpp
  EXPOSES compile object target
  USES diagnose llvm_back_end
  LLVM AMDGPUAsmParser AMDGPUCodeGen IRReader Linker LTO DTLTO NVPTXCodeGen Option Passes
  LINKS ${WAVEKILN_LLD_ELF} ${WAVEKILN_LLD_COMMON} ZLIB::ZLIB ${WAVEKILN_ZSTD})

add_executable(wavekiln-worker main.cpp)
target_link_libraries(wavekiln-worker PRIVATE wavekiln_worker wavekiln_llvm_headers)
wavekiln_worker_program(wavekiln-worker AMDGPU NVPTX)
# Polly serves only lld's LTO.
target_link_options(wavekiln-worker PRIVATE LINKER:--defsym=_Z18getPollyPluginInfov=wavekiln_skip)
