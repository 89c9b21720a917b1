# Each exported function that no source defines falls back to one that reports its own name.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS exports.map)
file(STRINGS exports.map lines REGEX "^  [A-Za-z_]")
string(REGEX MATCHALL "[A-Za-z_][A-Za-z0-9_]*" functions "${lines}")
list(TRANSFORM functions REPLACE "(.+)" "HIP_EXPORT(\\1)")
list(JOIN functions "\n" functions)
file(CONFIGURE OUTPUT exports.inc CONTENT "${functions}\n")

wavekiln_module(shim_hip
  SOURCES allocations.cpp api_call.cpp copy_calls.cpp device_calls.cpp device_properties.cpp
          error_calls.cpp event_calls.cpp fat_binary_calls.cpp half_calls.cpp launch.cpp memory_calls.cpp
          module_calls.cpp process.cpp stream_calls.cpp streams.cpp
  EXPOSES hip_abi
  USES backend_emu container)

# In a folder of its own, so that putting it on a library path brings nothing else along.
add_library(wavekiln_amdhip64 SHARED unsupported.cpp)
target_include_directories(wavekiln_amdhip64 PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(wavekiln_amdhip64 PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,wavekiln_shim_hip>")
wavekiln_export_only(wavekiln_amdhip64 "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# Its threads may outlive a dlclose.
target_link_options(wavekiln_amdhip64 PRIVATE LINKER:-z,nodelete)
set_target_properties(wavekiln_amdhip64 PROPERTIES
  OUTPUT_NAME amdhip64
  SOVERSION 5
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/wavekiln")
