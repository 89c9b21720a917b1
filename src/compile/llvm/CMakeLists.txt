wavekiln_module(llvm_back_end
  SOURCES back_end.cpp
  EXPOSES compile
  LLVM BitWriter Passes)
