wavekiln_module(container
  SOURCES archive.cpp bundle.cpp compression.cpp device_file.cpp host_file.cpp host_rewrite.cpp
          image_size.cpp kpack.cpp kpack_reference.cpp registrations.cpp
  EXPOSES support target
  USES object
  LLVM BinaryFormat Object
  LINKS ZLIB::ZLIB ${WAVEKILN_ZSTD})
# Its headers name the structures of ELF.
target_link_libraries(wavekiln_container PUBLIC wavekiln_llvm_headers)
