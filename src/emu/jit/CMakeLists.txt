# The side of the JIT that runs with the emulator. It holds no code generator.
wavekiln_module(emu_jit
  SOURCES chains.cpp commission.cpp compiler.cpp dependences.cpp find_segments.cpp forecast.cpp
          gather_forecast.cpp idioms.cpp operations.cpp pattern_guess.cpp request.cpp segment.cpp stretches.cpp
          unneeded.cpp value_numbers.cpp
  EXPOSES emu_interpreter)
