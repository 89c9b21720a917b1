# The side of the JIT that runs with the emulator. It holds no code generator.
wavekiln_module(emu_jit
  SOURCES compiler.cpp find_segments.cpp request.cpp segment.cpp
  EXPOSES emu_interpreter)
