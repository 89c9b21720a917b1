// The tables that bind each mnemonic to its meaning, one file for each family. An instruction that
// was renamed stands under its GFX9 name. An entry such as "v_mfma_*" takes all that start with
// those two words and have no entry of their own.
#pragma once

#include "emu/exec/emitter.h"

namespace wavekiln::emu {

void add_scalar_alu_ops(OpcodeTable& table);
void add_scalar_float_ops(OpcodeTable& table);
void add_control_ops(OpcodeTable& table);
void add_divergence_ops(OpcodeTable& table);
void add_barrier_ops(OpcodeTable& table);
void add_signal_ops(OpcodeTable& table);
void add_wave_state_ops(OpcodeTable& table);
void add_indexing_ops(OpcodeTable& table);
void add_scalar_memory_ops(OpcodeTable& table);
void add_vector_integer_ops(OpcodeTable& table);
void add_vector_bitwise_ops(OpcodeTable& table);
void add_vector_float_ops(OpcodeTable& table);
void add_vector_extreme_ops(OpcodeTable& table);
void add_vector_dot_ops(OpcodeTable& table);
void add_vector_conversion_ops(OpcodeTable& table);
void add_narrow_conversion_ops(OpcodeTable& table);
void add_vector_compare_ops(OpcodeTable& table);
void add_dual_issue_ops(OpcodeTable& table);
void add_matrix_ops(OpcodeTable& table);
void add_cross_lane_ops(OpcodeTable& table);
void add_vector_memory_ops(OpcodeTable& table);
void add_formatted_memory_ops(OpcodeTable& table);
void add_transposing_load_ops(OpcodeTable& table);
void add_lds_ops(OpcodeTable& table);

// Null if the emulator does not implement the instruction.
const Lowering* find_lowering(std::string_view mnemonic);

}  // namespace wavekiln::emu
