find_package(GTest REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_program(WAVEKILN_LIT NAMES lit llvm-lit lit-22 HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)

set(drop_in "$<TARGET_FILE:wavekiln_amdhip64_6>")

# A program built without the sanitizers needs their runtime to load a library built with them.
# Flags from the environment come last, so that runtime is told not to insist on being first.
if(WAVEKILN_SANITIZE)
  set(sanitizer_link_flags "-Wl,${WAVEKILN_SANITIZER_RUNTIME},-rpath,${CMAKE_BUILD_RPATH}")
endif()

# Every test finds the tools the same way, and keeps its cache inside the build tree.
function(wavekiln_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    "WAVEKILN=$<TARGET_FILE:wavekiln-cli>"
    "WAVEKILN_SANITIZER_RUNTIME=${WAVEKILN_SANITIZER_RUNTIME}"
    "LLVM_BIN=${LLVM_TOOLS_BINARY_DIR}"
    "ROCM_5_LIBRARY=${WAVEKILN_HIP_LIBRARY}"
    "ROCM_5_INCLUDE=${WAVEKILN_HIP_INCLUDE}"
    "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache"
    "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support"
    "HIPCC_LINK_FLAGS_APPEND=${sanitizer_link_flags}"
    # LLVM is not instrumented, and does not undo the poisoning that its headers do in our code.
    ASAN_OPTIONS=verify_asan_link_order=0:allow_user_poisoning=0
    PYTHONDONTWRITEBYTECODE=1
    WAVEKILN_EMU_MICRO_OPS=verify
    ${arg_ENVIRONMENT})
endfunction()

function(wavekiln_skipped_test name reason)
  add_test(NAME ${name} COMMAND sh -c "echo '${reason}'; exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

function(wavekiln_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  target_link_libraries(${name} PRIVATE ${arg_LINKS} GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE TESTS_DIR="${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  # Assertion macros are slow to optimise, and nothing here is worth it.
  target_compile_options(${name} PRIVATE -O0)
  target_precompile_headers(${name} PRIVATE <gtest/gtest.h>)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_dependencies(${name} wavekiln-cli)
endfunction()

wavekiln_test_program(unit-tests
  SOURCES unit/accumulate_test.cpp unit/address_space_test.cpp unit/byte_float_test.cpp
          unit/damaged_container_test.cpp unit/damaged_input_test.cpp unit/dispatch_test.cpp
          unit/idioms_test.cpp unit/line_diff_test.cpp unit/narrow_groups_test.cpp
          unit/opcode_test.cpp unit/region_audit_test.cpp unit/target_test.cpp unit/usual_test.cpp
          unit/verifier_test.cpp
  LINKS wavekiln_compile wavekiln_container wavekiln_diagnose wavekiln_emu_dispatch wavekiln_isa
        wavekiln_patch)
# Unoptimised, its loops would take minutes under the sanitizers.
set_source_files_properties(unit/accumulate_test.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
wavekiln_test(unit COMMAND unit-tests)

wavekiln_test_program(library-tests
  SOURCES library/compile_test.cpp library/emulator_test.cpp library/endurance_test.cpp
  LINKS wavekiln::wavekiln)
wavekiln_test(library COMMAND library-tests)

wavekiln_test_program(conformance-tests
  SOURCES conformance/kernel_test.cpp conformance/main.cpp conformance/memory_test.cpp
          conformance/stream_test.cpp
  LINKS wavekiln::wavekiln)
foreach(target gfx801 gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1201 gfx1250)
  wavekiln_test(conformance-emu-${target} COMMAND conformance-tests
    ENVIRONMENT CONFORMANCE_DEVICE=emu:${target})
endforeach()
wavekiln_test(conformance-cuda COMMAND conformance-tests ENVIRONMENT CONFORMANCE_DEVICE=cuda:0)
set_tests_properties(conformance-cuda PROPERTIES SKIP_RETURN_CODE 77)
wavekiln_test(conformance-hip-drop-in COMMAND conformance-tests
  ENVIRONMENT CONFORMANCE_DEVICE=hip:0 WAVEKILN_DEVICE=emu:gfx906 "WAVEKILN_HIP_LIBRARY=${drop_in}"
              HIP_SKIP_ABORT_ON_GPU_ERROR=1)

add_subdirectory(hip)

if(WAVEKILN_HSA_LIBRARY AND WAVEKILN_HSA_INCLUDE)
  wavekiln_test_program(hsa-tests SOURCES hsa/hsa_test.cpp LINKS "${WAVEKILN_HSA_LIBRARY}")
  target_include_directories(hsa-tests SYSTEM PRIVATE "${WAVEKILN_HSA_INCLUDE}")
  wavekiln_test(hsa COMMAND wavekiln-cli run --device emu:gfx906 --device emu:mi300x -- $<TARGET_FILE:hsa-tests>)
  set_tests_properties(hsa PROPERTIES FIXTURES_REQUIRED kernels WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/hip")
else()
  wavekiln_skipped_test(hsa "there are no headers of HSA")
endif()

foreach(suite assembly checkers code_rules debugger races isa progressions differential programs editing guides
              profile)
  wavekiln_test(${suite}
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/${suite}/test_${suite}.py"
    ENVIRONMENT "ISA_COVERAGE=$<TARGET_FILE:wavekiln-isa-coverage>")
endforeach()

# The suites above run on each SIMD level that the host has. This shows when that left one out.
wavekiln_test(avx512 COMMAND Python3::Interpreter -c
  "import harness, sys\nsys.exit(0 if 'avx512' in harness.HOST_SIMD else 77)")
set_tests_properties(avx512 PROPERTIES SKIP_RETURN_CODE 77)

# Runs a file of tests with the first Python that has the packages which it imports.
function(wavekiln_python_test name packages)
  find_program(WAVEKILN_PYTHON_FOR_${name} python3 VALIDATOR wavekiln_has_packages
    HINTS "${PROJECT_SOURCE_DIR}/.tools/${name}/bin")
  if(NOT WAVEKILN_PYTHON_FOR_${name})
    wavekiln_skipped_test(${name} "no python3 has ${packages}")
    return()
  endif()
  wavekiln_test(${name}
    COMMAND "${CMAKE_COMMAND}" -E env ${ARGN} "${WAVEKILN_PYTHON_FOR_${name}}"
            "${CMAKE_CURRENT_SOURCE_DIR}/${name}/test_${name}.py")
endfunction()
function(wavekiln_has_packages result candidate)
  execute_process(COMMAND "${candidate}" -c "import ${packages}" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

set(with_package "LD_PRELOAD=${WAVEKILN_SANITIZER_RUNTIME}" ASAN_OPTIONS=detect_leaks=0:allow_user_poisoning=0
  "PYTHONPATH=${PROJECT_SOURCE_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/support"
  "WAVEKILN_LIBRARY=$<TARGET_FILE:wavekiln>")
wavekiln_python_test(kpack msgpack)
wavekiln_python_test(python "numpy, pytest" ${with_package})
wavekiln_python_test(triton "ml_dtypes, pytest, triton" ${with_package}
  "TRITON_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache/triton")
wavekiln_python_test(wheel "ensurepip, numpy, pytest")

# It builds everything again, so it runs only with `ctest -C Slow`.
add_test(NAME fetch-content CONFIGURATIONS Slow
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install/fetch_content.sh" "${PROJECT_SOURCE_DIR}" "${CMAKE_CXX_COMPILER}")
set_tests_properties(fetch-content PROPERTIES TIMEOUT 3600)

add_subdirectory(fuzz)
if(NOT WAVEKILN_SANITIZE)
  add_subdirectory(threads EXCLUDE_FROM_ALL)
endif()

set(mlir_tests Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/mlir/test_mlir.py")
wavekiln_test(mlir COMMAND ${mlir_tests} Emulator OtherTargets)
wavekiln_test(mlir-cuda COMMAND ${mlir_tests} Nvidia)
set_tests_properties(mlir-cuda PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped")

find_package(Vulkan QUIET)
if(Vulkan_FOUND)
  add_executable(run-shader mlir/run_shader.cpp)
  target_link_libraries(run-shader PRIVATE Vulkan::Vulkan)
endif()

wavekiln_test(lit
  COMMAND "${WAVEKILN_LIT}" -sv --no-progress-bar --show-unsupported "${CMAKE_CURRENT_SOURCE_DIR}/lit"
          "--param=build=${PROJECT_BINARY_DIR}")
