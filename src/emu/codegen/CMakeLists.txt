# The JIT's worker, and the bitcode of the semantic functions that it holds.

# The sources that make primitives from semantic functions are compiled once more, to bitcode. Only
# what they export for the JIT survives the optimiser, which inlines all that it calls.
set(sources_with_functions
  ../jit/idioms.cpp
  ../lower/addressing.cpp ../lower/float_modes.cpp ../lower/rows.cpp ../lower/vector_op.cpp
  ../ops/lds.cpp ../ops/narrow_conversion.cpp ../ops/scalar_alu.cpp ../ops/scalar_float.cpp
  ../ops/vector_bitwise.cpp ../ops/vector_compare.cpp ../ops/vector_conversion.cpp
  ../ops/vector_dot.cpp ../ops/vector_extremes.cpp ../ops/vector_float.cpp ../ops/vector_integer.cpp)
add_library(wavekiln_emu_bitcode OBJECT ${sources_with_functions})
target_link_libraries(wavekiln_emu_bitcode PRIVATE wavekiln_emu_jit wavekiln_emu_ops)
target_compile_definitions(wavekiln_emu_bitcode PRIVATE WAVEKILN_SEMANTIC_BITCODE NDEBUG)
target_compile_options(wavekiln_emu_bitcode PRIVATE
  -O2 -g0 -fno-sanitize=all -fno-sanitize=fuzzer-no-link -emit-llvm -Xclang -disable-llvm-passes)
set_target_properties(wavekiln_emu_bitcode PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

set(semantics "${CMAKE_CURRENT_BINARY_DIR}/semantics.bc")
add_custom_command(OUTPUT "${semantics}"
  COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-link" $<TARGET_OBJECTS:wavekiln_emu_bitcode> -o linked.bc
  COMMAND "${LLVM_TOOLS_BINARY_DIR}/opt" "-passes=internalize,globaldce,default<O2>,globaldce"
          -inline-threshold=100000 -unroll-threshold=2000 -vectorize-loops=false -vectorize-slp=false
          linked.bc -o "${semantics}"
  DEPENDS wavekiln_emu_bitcode $<TARGET_OBJECTS:wavekiln_emu_bitcode>
  COMMAND_EXPAND_LISTS VERBATIM)
# ccache learns of the embedded file only from the list of dependencies.
set_source_files_properties(semantic_library.cpp PROPERTIES
  COMPILE_OPTIONS "-Xclang;-fdepfile-entry=${semantics}"
  OBJECT_DEPENDS "${semantics}" COMPILE_DEFINITIONS WAVEKILN_SEMANTICS_FILE="${semantics}")

wavekiln_module(emu_codegen
  SOURCES accesses.cpp chain_builder.cpp dword_pairs.cpp fit_to_avx2.cpp fixed_layout.cpp frame.cpp
          host_code.cpp inliner.cpp lane_loop.cpp lane_memory.cpp local_registers.cpp masks.cpp
          nans.cpp packed_masks.cpp paired_products.cpp pieces.cpp region_builder.cpp
          segment_builder.cpp semantic_library.cpp wave_values.cpp when_needed.cpp whole_pairs.cpp
          wide_integers.cpp widened_halves.cpp windows.cpp
  EXPOSES emu_jit
  LLVM BitReader Passes X86CodeGen)

add_executable(wavekiln-jit-worker main.cpp)
target_link_libraries(wavekiln-jit-worker PRIVATE wavekiln_emu_codegen wavekiln_llvm_headers)
wavekiln_worker_program(wavekiln-jit-worker X86)
