wavekiln_module(support
  SOURCES cache.cpp depfile.cpp diagnostic.cpp file.cpp host.cpp keeper.cpp known_findings.cpp
          line_diff.cpp mapped_file.cpp mapping.cpp open_descriptors.cpp patchwork.cpp program.cpp
          progress.cpp temporary_folder.cpp text.cpp worker_process.cpp
  LLVM Support
  LINKS ${CMAKE_DL_LIBS})
