add_subdirectory(emu)
add_subdirectory(hip)

wavekiln_module(backends
  SOURCES registry.cpp
  EXPOSES runtime
  USES backend_emu backend_hip doctor)
