wavekiln_module(object
  SOURCES code_object.cpp metadata.cpp version3.cpp
  EXPOSES support target
  LLVM BinaryFormat Object)
