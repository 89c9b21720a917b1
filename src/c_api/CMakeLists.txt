wavekiln_module(c_api
  SOURCES c_api.cpp
  USES backends compile inspect)
