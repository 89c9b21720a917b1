wavekiln_module(support
  SOURCES diagnostic.cpp file.cpp host.cpp depfile.cpp mapping.cpp program.cpp text.cpp
  LLVM Support
  LINKS ${CMAKE_DL_LIBS})
