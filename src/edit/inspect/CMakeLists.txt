wavekiln_module(inspect
  SOURCES catalogue.cpp json.cpp nvidia_file.cpp
  EXPOSES container nvidia object
  USES diagnose
  LLVM Support)
