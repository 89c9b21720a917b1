wavekiln_module(container
  SOURCES archive.cpp bundle.cpp compression.cpp device_file.cpp host_file.cpp host_rewrite.cpp
          image_size.cpp registrations.cpp
  EXPOSES support target
  LLVM Support
  LINKS ZLIB::ZLIB ${WAVEKILN_ZSTD})
