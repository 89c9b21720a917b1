wavekiln_module(emu_texture
  SOURCES descriptors.cpp objects.cpp rays.cpp sampling.cpp texel_format.cpp
  EXPOSES emu_memory emu_semantics support target)
