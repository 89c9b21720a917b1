#include "emu/ops/ops.h"

#include "emu/exec/program.h"

namespace wavekiln::emu {

const OpcodeTable& opcode_table() {
  // Never destroyed, since kernels may still be running while the process exits.
  static const OpcodeTable& table = *[] {
    auto* all = new OpcodeTable(2048);
    for (const auto add : {add_scalar_alu_ops, add_control_ops, add_signal_ops, add_wave_state_ops,
                           add_scalar_memory_ops, add_vector_integer_ops, add_vector_bitwise_ops,
                           add_vector_float_ops, add_vector_conversion_ops, add_vector_compare_ops,
                           add_cross_lane_ops, add_vector_memory_ops, add_lds_ops}) {
      add(*all);
    }
    return all;
  }();
  return table;
}

}  // namespace wavekiln::emu
