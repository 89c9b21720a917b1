wavekiln_module(api_c
  SOURCES c_api.cpp
  USES backends compile inspect)
