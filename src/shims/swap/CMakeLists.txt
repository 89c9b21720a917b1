wavekiln_module(shim_swap
  SOURCES swaps.cpp
  EXPOSES support)

wavekiln_auditor(swap hook.cpp)
target_include_directories(wavekiln_swap PRIVATE "${PROJECT_BINARY_DIR}/modules/shim_swap")
