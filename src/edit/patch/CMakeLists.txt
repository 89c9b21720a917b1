wavekiln_module(patch
  SOURCES comparison.cpp edit_check.cpp graft.cpp interface_check.cpp layout_check.cpp
          moved_lines.cpp origins.cpp parts.cpp patch.cpp register_fit.cpp replacement.cpp revise.cpp
  EXPOSES container disasm diagnose inspect
  USES compile
  LLVM BinaryFormat)
