wavekiln_module(profile
  SOURCES advice.cpp comparison.cpp kernel_profile.cpp page.cpp pictures.cpp text.cpp
  EXPOSES timing
  LLVM Support)
