wavekiln_module(target
  SOURCES card.cpp processor.cpp rocm_release.cpp target_id.cpp vendor.cpp
  EXPOSES support
  LLVM TargetParser)
