# The side of the JIT that runs with the emulator. It holds no code generator.
wavekiln_module(emu_jit
  SOURCES bystander.cpp chains.cpp commission.cpp compiler.cpp dependences.cpp find_segments.cpp
          flow_graph.cpp forecast.cpp formulas.cpp gather_forecast.cpp idioms.cpp mask_logic.cpp
          mask_uses.cpp narrow_groups.cpp operations.cpp pattern_guess.cpp region.cpp
          region_plan.cpp regions.cpp request.cpp segment.cpp stretches.cpp unneeded.cpp
          value_numbers.cpp
  EXPOSES emu_interpreter)
