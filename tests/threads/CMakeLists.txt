# The runtime under ThreadSanitizer. Only the modules whose work is shared among threads are compiled
# again, and their objects take the place of the ordinary ones. The emulated instructions are not
# among them, since a kernel's own races are for `--check` to find.
execute_process(
  COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libclang_rt.tsan-${CMAKE_SYSTEM_PROCESSOR}.so
  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET runtime PARENT_PATH CMAKE_BUILD_RPATH)
add_compile_options(-fsanitize=thread -O0 -gline-tables-only)
add_link_options(-fsanitize=thread -shared-libsan)
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
wavekiln_precompile_standard_headers(threads)

# Sets `instrumented` to what a program has to link.
function(wavekiln_instrument)
  set(instrumented)
  foreach(module IN LISTS ARGN)
    get_target_property(sources wavekiln_${module} SOURCES)
    get_target_property(folder wavekiln_${module} SOURCE_DIR)
    get_target_property(used wavekiln_${module} LINK_LIBRARIES)
    list(TRANSFORM sources PREPEND "${folder}/")
    add_library(threads_${module} OBJECT ${sources})
    target_link_libraries(threads_${module} PUBLIC wavekiln_${module} ${used})
    target_precompile_headers(threads_${module} REUSE_FROM ${standard_headers})
    list(APPEND instrumented threads_${module})
  endforeach()
  set(instrumented ${instrumented} PARENT_SCOPE)
endfunction()

wavekiln_instrument(emu_memory emu_loader emu_jit emu_translate emu_dispatch runtime backend_emu)
set(emulator ${instrumented})

wavekiln_test_program(thread-tests
  SOURCES ../conformance/kernel_test.cpp ../conformance/main.cpp ../conformance/memory_test.cpp
          ../conformance/stream_test.cpp ../library/emulator_test.cpp
  LINKS ${emulator} wavekiln_backends wavekiln_compile)
# From there it finds the workers.
set_target_properties(thread-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

wavekiln_instrument(api_hip)
set(hip "${PROJECT_SOURCE_DIR}/src/api/hip")
add_library(threads_amdhip64 SHARED "${hip}/release.cpp" "${hip}/unsupported.cpp")
target_compile_definitions(threads_amdhip64 PRIVATE WAVEKILN_HIP_RELEASE=6)
target_link_libraries(threads_amdhip64 PRIVATE ${instrumented} ${emulator})
wavekiln_stand_in(threads_amdhip64 libamdhip64-threads.so "${hip}/exports_5.map" "${hip}/exports_6.map")
add_dependencies(thread-tests threads_amdhip64)

# The random instructions take minutes, and share nothing.
add_test(NAME threads-emu CONFIGURATIONS Threads COMMAND thread-tests --gtest_filter=-*RandomInstructions)
add_test(NAME threads-hip CONFIGURATIONS Threads COMMAND thread-tests --gtest_filter=-Emulator*)
set(settings TSAN_OPTIONS=halt_on_error=1 "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/tests/cache")
set_property(TEST threads-emu PROPERTY ENVIRONMENT ${settings} CONFORMANCE_DEVICE=emu:gfx942)
set_property(TEST threads-hip PROPERTY ENVIRONMENT ${settings} CONFORMANCE_DEVICE=hip:0
  WAVEKILN_DEVICE=emu:gfx906 "WAVEKILN_HIP_LIBRARY=$<TARGET_FILE:threads_amdhip64>" HIP_SKIP_ABORT_ON_GPU_ERROR=1)
