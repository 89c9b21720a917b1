add_executable(wavekiln-isa-gen classify.cpp encodings.cpp main.cpp spellings.cpp)
target_include_directories(wavekiln-isa-gen PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(wavekiln-isa-gen PRIVATE wavekiln_llvm_headers LLVMAMDGPUDesc)
# Much of the build waits for it, and it runs for less time than optimising it would take.
target_compile_options(wavekiln-isa-gen PRIVATE -O0)
set_target_properties(wavekiln-isa-gen PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
