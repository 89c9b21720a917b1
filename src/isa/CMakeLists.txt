add_custom_command(OUTPUT opcodes.inc
  COMMAND wavekiln-isa-gen opcodes.inc
  DEPENDS wavekiln-isa-gen
  COMMENT "Generating the opcode table")

wavekiln_module(isa
  SOURCES counters.cpp decoder.cpp effects.cpp stray_bits.cpp opcodes.inc
  EXPOSES support target
  LLVM AMDGPUDisassembler)
target_include_directories(wavekiln_isa PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
