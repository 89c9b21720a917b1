wavekiln_module(inspect
  SOURCES json.cpp nvidia_file.cpp
  EXPOSES nvidia patch
  LLVM Support)
