wavekiln_module(emu_dispatch
  SOURCES dispatch.cpp group_shape.cpp kernel.cpp launch.cpp machine.cpp queue.cpp signal.cpp
          thread_pool.cpp wave_start.cpp workgroup.cpp
  EXPOSES emu_translate
  USES emu_matrix)
