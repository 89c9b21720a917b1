wavekiln_module(hip_abi
  SOURCES status.cpp
  EXPOSES support)
