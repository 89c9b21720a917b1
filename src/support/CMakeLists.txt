wavekiln_module(support
  SOURCES diagnostic.cpp file.cpp host.cpp mapping.cpp text.cpp
  LLVM Support
  LINKS ${CMAKE_DL_LIBS})
