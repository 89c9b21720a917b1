wavekiln_module(object
  SOURCES code_object.cpp metadata.cpp
  EXPOSES support target
  LLVM BinaryFormat Object)
