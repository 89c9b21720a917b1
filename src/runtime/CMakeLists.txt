wavekiln_module(runtime
  SOURCES amd_module.cpp handles.cpp launch_checks.cpp
  EXPOSES object support
  USES doctor)
