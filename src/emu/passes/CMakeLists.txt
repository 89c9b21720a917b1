wavekiln_module(emu_passes
  SOURCES lockstep.cpp progressions.cpp shortcuts.cpp
  EXPOSES emu_ir
  USES emu_interpreter)
