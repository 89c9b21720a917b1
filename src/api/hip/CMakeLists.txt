wavekiln_module(api_hip
  SOURCES allocations.cpp api_call.cpp array_calls.cpp array_copy_calls.cpp arrays.cpp
          capture.cpp capture_calls.cpp context_calls.cpp copy_calls.cpp device_calls.cpp device_properties.cpp
          error_calls.cpp event_calls.cpp fill_calls.cpp function_calls.cpp graph.cpp graph_calls.cpp
          graph_exec_calls.cpp graph_memory.cpp graph_node_calls.cpp graph_resource_calls.cpp
          half_calls.cpp launch.cpp launch_calls.cpp managed_calls.cpp memory_calls.cpp misses.cpp
          module_calls.cpp node_makers.cpp operation.cpp peer_calls.cpp per_thread_calls.cpp
          pointer_calls.cpp pool.cpp pool_calls.cpp process.cpp registry.cpp rtc.cpp rtc_calls.cpp
          sharing_calls.cpp stream_calls.cpp streams.cpp symbol_calls.cpp texture_calls.cpp
          texture_reference_calls.cpp textures.cpp transfer.cpp
          version_calls.cpp virtual_memory_calls.cpp
  EXPOSES hip_abi
  USES backend_emu compile container emu_texture)

# They are in a folder of their own, so that putting it on a library path brings nothing else along.
set(scripts)
foreach(release 5 6 7)
  list(APPEND scripts "${CMAKE_CURRENT_SOURCE_DIR}/exports_${release}.map")
  set(target wavekiln_amdhip64_${release})
  add_library(${target} SHARED release.cpp unsupported.cpp)
  target_compile_definitions(${target} PRIVATE WAVEKILN_HIP_RELEASE=${release})
  target_link_libraries(${target} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,wavekiln_api_hip>")
  wavekiln_stand_in(${target} libamdhip64.so.${release} ${scripts})
endforeach()
configure_file(rtc_prelude.h "${PROJECT_BINARY_DIR}/share/wavekiln/rtc_prelude.h" COPYONLY)
