add_subdirectory(cuda)
add_subdirectory(emu)
add_subdirectory(hip)

wavekiln_module(backends
  SOURCES registry.cpp
  EXPOSES runtime
  USES backend_cuda backend_emu backend_hip diagnose nvidia)
