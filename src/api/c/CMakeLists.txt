wavekiln_module(api_c
  SOURCES c_api.cpp descriptions.cpp options.cpp
  USES backend_emu backends compile inspect observe
  LLVM Support)
