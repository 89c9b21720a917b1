wavekiln_module(emu_semantics
  EXPOSES isa)
