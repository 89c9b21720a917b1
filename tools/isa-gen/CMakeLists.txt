add_executable(wavekiln-isa-gen main.cpp)
target_include_directories(wavekiln-isa-gen PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(wavekiln-isa-gen PRIVATE wavekiln_llvm_headers LLVMAMDGPUDesc)
set_target_properties(wavekiln-isa-gen PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
