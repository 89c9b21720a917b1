wavekiln_module(api_mlir
  SOURCES async_calls.cpp gpu_calls.cpp program_state.cpp runner_utils.cpp
  USES backends
  LLVM Support)
# MLIR's headers declare the functions with no visibility, so the version script decides.
set_target_properties(wavekiln_api_mlir PROPERTIES CXX_VISIBILITY_PRESET default)

add_library(wavekiln_mlir SHARED $<TARGET_OBJECTS:wavekiln_api_mlir>)
target_link_libraries(wavekiln_mlir PRIVATE wavekiln_api_mlir)
wavekiln_export_only(wavekiln_mlir "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# Its threads may outlive a dlclose.
target_link_options(wavekiln_mlir PRIVATE LINKER:-z,nodelete)
