# The compiling side: the only code that holds a code generator, an assembler or a linker.
wavekiln_module(worker
  SOURCES assembler.cpp assembly_header.cpp code_generator.cpp device_libs.cpp ir_reader.cpp
          ir_repair.cpp linker.cpp listing_link.cpp llvm_flags.cpp other_llvm.cpp pipeline.cpp
          report.cpp settle.cpp
  EXPOSES compile object target
  USES doctor
  LLVM AMDGPUAsmParser AMDGPUCodeGen IRReader Linker LTO DTLTO Option Passes
  LINKS ${WAVEKILN_LLD_ELF} ${WAVEKILN_LLD_COMMON} ZLIB::ZLIB ${WAVEKILN_ZSTD})

add_executable(wavekiln-worker main.cpp)
target_link_libraries(wavekiln-worker PRIVATE wavekiln_worker wavekiln_llvm_headers)
set_target_properties(wavekiln-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec")
wavekiln_start_fast(wavekiln-worker)

# For the sake of LTO, lld refers to Polly and to every target that LLVM was built with. Pointing
# those calls at an empty function keeps some twenty code generators out of the program.
target_link_options(wavekiln-worker PRIVATE LINKER:--defsym=_Z18getPollyPluginInfov=wavekiln_skip)
foreach(target IN LISTS LLVM_TARGETS_TO_BUILD)
  if(NOT target STREQUAL "AMDGPU")
    foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
      target_link_options(wavekiln-worker PRIVATE
        LINKER:--defsym=LLVMInitialize${target}${part}=wavekiln_skip)
    endforeach()
  endif()
endforeach()
