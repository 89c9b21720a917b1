wavekiln_module(api_swap
  SOURCES swaps.cpp
  EXPOSES support)

wavekiln_auditor(swap hook.cpp )
