wavekiln_module(patch
  SOURCES catalogue.cpp comparison.cpp graft.cpp interface_check.cpp parts.cpp patch.cpp
          register_check.cpp replacement.cpp revise.cpp
  EXPOSES container disasm
  USES compile doctor
  LINKS Threads::Threads)
