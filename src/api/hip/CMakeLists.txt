wavekiln_module(api_hip
  SOURCES allocations.cpp api_call.cpp capture.cpp capture_calls.cpp context_calls.cpp
          copy_calls.cpp device_calls.cpp device_properties.cpp error_calls.cpp event_calls.cpp
          fill_calls.cpp function_calls.cpp graph.cpp graph_calls.cpp graph_exec_calls.cpp
          graph_node_calls.cpp half_calls.cpp launch.cpp launch_calls.cpp memory_calls.cpp
          misses.cpp module_calls.cpp operation.cpp peer_calls.cpp per_thread_calls.cpp
          pointer_calls.cpp process.cpp registry.cpp rtc.cpp rtc_calls.cpp stream_calls.cpp
          streams.cpp symbol_calls.cpp version_calls.cpp
  EXPOSES hip_abi
  USES backend_emu compile container)

# Each exported function that no source defines falls back to one that reports its own name.
set(scripts)
set(fallbacks "")
foreach(release 5 6)
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/exports_${release}.map")
  list(APPEND scripts "${script}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
  file(STRINGS "${script}" lines REGEX "^  [A-Za-z_]")
  string(REGEX MATCHALL "[A-Za-z_][A-Za-z0-9_]*" functions "${lines}")
  list(TRANSFORM functions REPLACE "(.+)" "HIP_EXPORT(\\1)\n")
  string(APPEND fallbacks ${functions})
  file(CONFIGURE OUTPUT ${release}/exports.inc CONTENT "${fallbacks}")

  set(target wavekiln_amdhip64_${release})
  add_library(${target} SHARED release.cpp unsupported.cpp)
  target_compile_definitions(${target} PRIVATE WAVEKILN_HIP_RELEASE=${release})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${release}")
  target_link_libraries(${target} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,wavekiln_api_hip>")
  wavekiln_export_only(${target} ${scripts})
  # Its threads may outlive a dlclose.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic
    LINKER:-soname,libamdhip64.so.${release})
  # In a folder of their own, so that putting it on a library path brings nothing else along.
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME amdhip64 SUFFIX .so.${release} NO_SONAME ON
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/wavekiln")
endforeach()

wavekiln_auditor(redirect redirect.cpp)
add_dependencies(wavekiln_redirect wavekiln_amdhip64_5 wavekiln_amdhip64_6)
configure_file(rtc_prelude.h "${PROJECT_BINARY_DIR}/share/wavekiln/rtc_prelude.h" COPYONLY)
