add_executable(wavekiln-isa-coverage main.cpp operands.cpp)
target_link_libraries(wavekiln-isa-coverage PRIVATE wavekiln_emu_ops wavekiln_llvm_headers)
set_target_properties(wavekiln-isa-coverage PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
