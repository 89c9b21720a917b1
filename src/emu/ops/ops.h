// The tables that bind each opcode to its meaning, one file for each family. A row has the opcode's
// own name, which is the oldest of its spellings.
#pragma once

#include "emu/lower/lowerings.h"

namespace wavekiln::emu {

void add_scalar_alu_ops(Lowerings& table);
void add_scalar_float_ops(Lowerings& table);
void add_control_ops(Lowerings& table);
void add_divergence_ops(Lowerings& table);
void add_barrier_ops(Lowerings& table);
void add_signal_ops(Lowerings& table);
void add_wave_state_ops(Lowerings& table);
void add_indexing_ops(Lowerings& table);
void add_scalar_memory_ops(Lowerings& table);
void add_vector_integer_ops(Lowerings& table);
void add_vector_bitwise_ops(Lowerings& table);
void add_vector_float_ops(Lowerings& table);
void add_vector_bf16_ops(Lowerings& table);
void add_vector_extreme_ops(Lowerings& table);
void add_vector_dot_ops(Lowerings& table);
void add_vector_conversion_ops(Lowerings& table);
void add_narrow_conversion_ops(Lowerings& table);
void add_vector_compare_ops(Lowerings& table);
void add_matrix_ops(Lowerings& table);
void add_cross_lane_ops(Lowerings& table);
void add_vector_memory_ops(Lowerings& table);
void add_formatted_memory_ops(Lowerings& table);
void add_image_ops(Lowerings& table);
void add_ray_tracing_ops(Lowerings& table);
void add_transposing_load_ops(Lowerings& table);
void add_tensor_ops(Lowerings& table);
void add_lds_ops(Lowerings& table);

void lower_dual(Emitter& emitter);

// Throws a Fault if the instruction is illegal, or if the emulator does not implement it.
void lower(Emitter emitter);

}  // namespace wavekiln::emu
