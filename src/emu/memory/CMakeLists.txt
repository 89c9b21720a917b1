wavekiln_module(emu_memory
  SOURCES address_space.cpp buffer_bounds.cpp device_memory.cpp placement.cpp shared_pages.cpp
          tile.cpp virtual_memory.cpp
  EXPOSES emu_semantics support target)
