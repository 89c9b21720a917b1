wavekiln_module(repair
  SOURCES assembled.cpp insertions.cpp repair.cpp
  EXPOSES patch
  USES compile
  LLVM Support)
