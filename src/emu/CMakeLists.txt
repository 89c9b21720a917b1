# The tables come first because they take longest to compile.
wavekiln_module(emu
  SOURCES
    ops/vector_float.cpp ops/vector_integer.cpp ops/vector_compare.cpp ops/vector_bitwise.cpp
    ops/vector_conversion.cpp ops/vector_dot.cpp ops/vector_extremes.cpp ops/barrier.cpp
    ops/control.cpp ops/cross_lane.cpp ops/divergence.cpp ops/dual_issue.cpp
    ops/formatted_memory.cpp ops/indexing.cpp ops/lds.cpp ops/matrix.cpp ops/narrow_conversion.cpp
    ops/ops.cpp ops/scalar_alu.cpp ops/scalar_float.cpp ops/scalar_memory.cpp ops/signals.cpp
    ops/transposing_loads.cpp ops/vector_memory.cpp ops/wave_state.cpp
    exec/control_flow.cpp exec/dpp.cpp exec/emitter.cpp exec/first_lane.cpp exec/float_modes.cpp
    exec/handler.cpp exec/lockstep.cpp exec/mode_change.cpp exec/program.cpp exec/progressions.cpp
    exec/rows.cpp exec/scalar_op.cpp exec/vector_op.cpp
    loader/code_map.cpp loader/group_shape.cpp loader/image.cpp loader/kernel.cpp loader/launch.cpp
    loader/loaded_images.cpp
    matrix/multiply.cpp matrix/packing.cpp matrix/shape.cpp matrix/shortcut.cpp
    memory/address_space.cpp memory/addressing.cpp memory/atomics.cpp memory/buffer_bounds.cpp
    memory/guard.cpp memory/locate.cpp memory/lowering.cpp memory/placement.cpp memory/transfer.cpp
    schedule/dispatch.cpp schedule/restart.cpp schedule/thread_pool.cpp schedule/workgroup.cpp
    services/host_services.cpp services/printf.cpp
    machine.cpp
  EXPOSES isa object support
  LINKS Threads::Threads)

# The host must round exactly where the semantic functions say. A loop that cannot be vectorised on
# some host is only slower there.
target_compile_options(wavekiln_emu PRIVATE -ffp-contract=off -fno-math-errno -Wno-pass-failed)
