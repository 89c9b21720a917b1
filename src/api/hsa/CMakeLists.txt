wavekiln_module(api_hsa
  SOURCES agent_calls.cpp api_call.cpp copy_calls.cpp executable.cpp executable_calls.cpp
          hip_calls.cpp image_calls.cpp memory.cpp memory_calls.cpp pool_calls.cpp queue.cpp
          queue_calls.cpp runtime.cpp shared_memory_calls.cpp signal.cpp signal_calls.cpp system_calls.cpp
  EXPOSES backend_emu emu_dispatch observe
  USES api_auditor container diagnose emu_texture)

add_library(wavekiln_hsa SHARED unsupported.cpp)
target_link_libraries(wavekiln_hsa PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,wavekiln_api_hsa>")
wavekiln_stand_in(wavekiln_hsa driver/libhsa-runtime64.so.1 "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
