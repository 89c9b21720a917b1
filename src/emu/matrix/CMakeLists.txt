wavekiln_module(emu_matrix
  SOURCES multiply.cpp packing.cpp shape.cpp shortcut.cpp
  EXPOSES emu_lower)
