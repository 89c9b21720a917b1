wavekiln_module(diagnose
  SOURCES code/blind_spots.cpp code/errata.cpp code/expert_mode.cpp code/fault.cpp code/folding.cpp
          code/graph.cpp
          code/hazard_table.cpp code/hazards.cpp code/inputs.cpp code/kinds.cpp code/known_addresses.cpp
          code/liveness.cpp code/pending.cpp code/program.cpp code/registers.cpp code/setup.cpp code/sgpr_hazards.cpp
          code/stopwatch.cpp code/text.cpp code/vocabulary.cpp code/waits.cpp
          code_rules.cpp descriptor_rules.cpp diagnosis.cpp examination.cpp host_rules.cpp kernel_search.cpp
          loader_rules.cpp lookup.cpp nvidia_rules.cpp sieve.cpp
          source_lines.cpp undefined_names.cpp version_rules.cpp
  EXPOSES container isa nvidia object
  LLVM Support)
