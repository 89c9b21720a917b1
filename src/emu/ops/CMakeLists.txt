# The vector tables come first because they take longest to compile.
wavekiln_module(emu_ops
  SOURCES vector_float.cpp vector_integer.cpp vector_compare.cpp vector_bitwise.cpp
          vector_conversion.cpp vector_dot.cpp vector_extremes.cpp barrier.cpp control.cpp
          cross_lane.cpp divergence.cpp dual_issue.cpp formatted_memory.cpp images.cpp indexing.cpp
          lds.cpp ray_tracing.cpp
          matrix.cpp narrow_conversion.cpp ops.cpp scalar_alu.cpp scalar_float.cpp scalar_memory.cpp
          signals.cpp tensor.cpp transposing_loads.cpp vector_bf16.cpp vector_memory.cpp wave_state.cpp
  EXPOSES emu_lower
  USES emu_matrix emu_texture)
# Its time goes to the templates that each file instantiates, which one big file would not share.
set_target_properties(wavekiln_emu_ops PROPERTIES UNITY_BUILD OFF)
