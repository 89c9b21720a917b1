wavekiln_module(emu_ir
  SOURCES printer.cpp progressions.cpp verifier.cpp
  EXPOSES emu_semantics isa object)
