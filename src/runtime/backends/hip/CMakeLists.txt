wavekiln_module(backend_hip
  SOURCES hip_backend.cpp hip_library.cpp hip_stream.cpp
  EXPOSES runtime
  USES diagnose hip_abi
  LINKS ${CMAKE_DL_LIBS})
