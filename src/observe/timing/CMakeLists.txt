wavekiln_module(timing
  SOURCES card_timing.cpp compute_unit.cpp costs.cpp counted_paths.cpp grid_plan.cpp interlocks.cpp lds_banks.cpp
          memory_system.cpp path.cpp prediction.cpp
  EXPOSES isa object
  LLVM Support)
