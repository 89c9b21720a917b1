wavekiln_module(emu_interpreter
  SOURCES transfer.cpp locate.cpp atomics.cpp control_flow.cpp deoptimise.cpp guard.cpp handler.cpp
          stale_registers.cpp steps.cpp
  EXPOSES emu_ir emu_memory)
