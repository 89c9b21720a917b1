wavekiln_module(backend_emu
  SOURCES emu_backend.cpp emu_device.cpp emu_launch.cpp emu_module.cpp emu_stream.cpp
          host_services.cpp printf.cpp turns.cpp visible_devices.cpp
  EXPOSES emu_memory runtime target
  USES diagnose emu_dispatch observe)
