# Every build compiles the targets, so that they keep up with the code. Only a sanitized one links them.
add_library(fuzz-targets OBJECT targets.cpp)
target_link_libraries(fuzz-targets PUBLIC
  wavekiln_backends wavekiln_cli wavekiln_compile wavekiln_disasm wavekiln_diagnose wavekiln_inspect
  wavekiln_isa wavekiln_runtime)
if(WAVEKILN_SANITIZE)
  add_executable(wavekiln-fuzz)
  target_link_libraries(wavekiln-fuzz PRIVATE fuzz-targets)
  add_dependencies(wavekiln-fuzz wavekiln-jit-worker)
  target_link_options(wavekiln-fuzz PRIVATE -fsanitize=fuzzer)
endif()
