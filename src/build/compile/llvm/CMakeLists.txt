wavekiln_module(llvm_back_end
  SOURCES back_end.cpp bank_changes.cpp workarounds.cpp
  EXPOSES compile
  LLVM BitWriter CodeGen Passes)

# It takes LLVM from the program that loads it, which has no sanitizer.
add_library(wavekiln_workarounds MODULE bank_changes.cpp plugin.cpp workarounds.cpp)
target_include_directories(wavekiln_workarounds PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(wavekiln_workarounds PRIVATE wavekiln_llvm_headers)
target_compile_options(wavekiln_workarounds PRIVATE -fno-sanitize=all)
target_link_options(wavekiln_workarounds PRIVATE -fno-sanitize=all)
set_target_properties(wavekiln_workarounds PROPERTIES
  OUTPUT_NAME workarounds PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/wavekiln")
