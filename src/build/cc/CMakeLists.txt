wavekiln_module(cc
  SOURCES arguments.cpp compiler.cpp declarations.cpp device_code.cpp driver.cpp link.cpp
          link_inputs.cpp openmp.cpp reporter.cpp signature.cpp stubs.cpp
  EXPOSES compile object
  USES backends container diagnose
  LLVM BitReader ObjCopy Object Option
  LINKS ${WAVEKILN_CLANG_OPTIONS})

# A program of its own, because CMake and many Makefiles want a compiler to be one word.
add_executable(wavekiln-cc main.cpp)
target_link_libraries(wavekiln-cc PRIVATE wavekiln_cc)
wavekiln_start_fast(wavekiln-cc)
add_dependencies(wavekiln-cc wavekiln-worker)
