wavekiln_module(annotate
  SOURCES annotator.cpp
  EXPOSES disasm
  USES diagnose
  LLVM Support)
