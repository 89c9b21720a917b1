wavekiln_module(runtime
  SOURCES amd_module.cpp argument_types.cpp card_choice.cpp handles.cpp launch_checks.cpp occupancy.cpp
  EXPOSES object support
  USES diagnose)
