wavekiln_module(nvidia
  SOURCES cubin.cpp fatbin.cpp image.cpp loader_rules.cpp ptx.cpp
  EXPOSES object target
  USES container doctor
  LLVM Object
  LINKS ${WAVEKILN_LZ4} ${WAVEKILN_ZSTD})
