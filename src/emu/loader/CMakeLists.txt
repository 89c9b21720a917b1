wavekiln_module(emu_loader
  SOURCES code_map.cpp image.cpp loaded_images.cpp
  EXPOSES emu_memory isa object
  LLVM BinaryFormat)
