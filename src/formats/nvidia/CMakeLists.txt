wavekiln_module(nvidia
  SOURCES cubin.cpp fatbin.cpp image.cpp ptx.cpp
  EXPOSES object target
  USES container
  LLVM Object
  LINKS ${WAVEKILN_LZ4} ${WAVEKILN_ZSTD})
