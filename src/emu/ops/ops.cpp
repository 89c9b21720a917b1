#include "emu/ops/ops.h"

namespace wavekiln::emu {
namespace {

const Lowerings& all_lowerings() {
  // Never destroyed, since kernels may still be running while the process exits.
  static const Lowerings& table = *[] {
    auto* all = new Lowerings;
    for (const auto add : {add_scalar_alu_ops,
                           add_scalar_float_ops,
                           add_control_ops,
                           add_divergence_ops,
                           add_barrier_ops,
                           add_signal_ops,
                           add_wave_state_ops,
                           add_indexing_ops,
                           add_scalar_memory_ops,
                           add_vector_integer_ops,
                           add_vector_bitwise_ops,
                           add_vector_float_ops,
                           add_vector_bf16_ops,
                           add_vector_extreme_ops,
                           add_vector_dot_ops,
                           add_vector_conversion_ops,
                           add_narrow_conversion_ops,
                           add_vector_compare_ops,
                           add_matrix_ops,
                           add_cross_lane_ops,
                           add_vector_memory_ops,
                           add_formatted_memory_ops,
                           add_image_ops,
                           add_ray_tracing_ops,
                           add_transposing_load_ops,
                           add_tensor_ops,
                           add_lds_ops}) {
      add(*all);
    }
    return all;
  }();
  return table;
}

}  // namespace

void lower(Emitter emitter) {
  if (emitter.instruction().is_dual()) return lower_dual(emitter);
  const Lowering& lowering = all_lowerings()[emitter.instruction().opcode];
  if (!lowering) emitter.unsupported();
  lowering(emitter);
}

}  // namespace wavekiln::emu
