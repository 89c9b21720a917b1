wavekiln_module(emu_passes
  SOURCES find_liveness.cpp live_lanes.cpp lockstep.cpp progressions.cpp shortcuts.cpp
  EXPOSES emu_ir
  USES emu_interpreter)
