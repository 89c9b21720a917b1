wavekiln_module(container
  SOURCES bundle.cpp compression.cpp host_file.cpp image_size.cpp
  EXPOSES support target
  LLVM Object
  LINKS ZLIB::ZLIB ${WAVEKILN_ZSTD})
