wavekiln_module(doctor
  SOURCES loader_rules.cpp lookup.cpp
  EXPOSES object
  USES container)
