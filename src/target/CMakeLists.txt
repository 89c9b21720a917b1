wavekiln_module(target
  SOURCES processor.cpp target_id.cpp vendor.cpp
  EXPOSES support
  LLVM TargetParser)
