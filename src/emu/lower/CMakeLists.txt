wavekiln_module(emu_lower
  SOURCES addressing.cpp dpp.cpp emitter.cpp float_modes.cpp lowerings.cpp memory_op.cpp
          mode_change.cpp rows.cpp scalar_op.cpp vector_op.cpp
  EXPOSES emu_interpreter)
