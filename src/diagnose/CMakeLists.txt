wavekiln_module(diagnose
  SOURCES code_rules.cpp code/graph.cpp code/hazard_table.cpp code/hazards.cpp code/kinds.cpp
          code/known_addresses.cpp code/pending.cpp code/registers.cpp code/text.cpp
          code/vocabulary.cpp code/waits.cpp
          descriptor_rules.cpp diagnosis.cpp examination.cpp host_rules.cpp kernel_search.cpp
          loader_rules.cpp lookup.cpp nvidia_rules.cpp source_lines.cpp undefined_names.cpp version_rules.cpp
  EXPOSES container nvidia object
  USES isa
  LLVM Support
  LINKS Threads::Threads)
