wavekiln_module(emu_translate
  SOURCES program.cpp translator.cpp
  EXPOSES emu_interpreter emu_jit emu_loader
  USES emu_ops emu_passes)
