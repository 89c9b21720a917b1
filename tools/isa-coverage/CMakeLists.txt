add_executable(wavekiln-isa-coverage main.cpp)
target_link_libraries(wavekiln-isa-coverage PRIVATE wavekiln_emu wavekiln_llvm_headers)
set_target_properties(wavekiln-isa-coverage PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
