wavekiln_module(backend_cuda
  SOURCES cuda_backend.cpp cuda_driver.cpp cuda_module.cpp cuda_stream.cpp
  EXPOSES runtime
  USES diagnose nvidia
  LINKS ${CMAKE_DL_LIBS})
