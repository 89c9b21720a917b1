wavekiln_module(target
  SOURCES processor.cpp target_id.cpp
  EXPOSES support
  LLVM TargetParser)
