wavekiln_module(backend_emu
  SOURCES emu_backend.cpp emu_device.cpp emu_module.cpp emu_stream.cpp turns.cpp work_queue.cpp
  EXPOSES runtime target
  USES checkers doctor emu)
