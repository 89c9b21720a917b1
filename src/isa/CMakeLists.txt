set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(tables encodings.inc opcode_names.inc opcode_table.inc)
list(TRANSFORM tables PREPEND "${generated}/isa/")
file(MAKE_DIRECTORY "${generated}/isa")
add_custom_command(OUTPUT ${tables}
  COMMAND wavekiln-isa-gen "${generated}/isa"
  DEPENDS wavekiln-isa-gen
  COMMENT "Generating the opcode table")

wavekiln_module(isa
  SOURCES alu_wait.cpp banks.cpp counters.cpp decoder.cpp effects.cpp opcode.cpp stray_bits.cpp ${tables}
  EXPOSES support target
  LLVM AMDGPUDisassembler)
target_include_directories(wavekiln_isa PUBLIC "${generated}")
