// The tables that bind each mnemonic to its meaning, one file for each family.
#pragma once

#include "emu/exec/emitter.h"

namespace wavekiln::emu {

void add_scalar_alu_ops(OpcodeTable& table);
void add_control_ops(OpcodeTable& table);
void add_signal_ops(OpcodeTable& table);
void add_wave_state_ops(OpcodeTable& table);
void add_scalar_memory_ops(OpcodeTable& table);
void add_vector_integer_ops(OpcodeTable& table);
void add_vector_bitwise_ops(OpcodeTable& table);
void add_vector_float_ops(OpcodeTable& table);
void add_vector_conversion_ops(OpcodeTable& table);
void add_vector_compare_ops(OpcodeTable& table);
void add_cross_lane_ops(OpcodeTable& table);
void add_vector_memory_ops(OpcodeTable& table);
void add_lds_ops(OpcodeTable& table);

}  // namespace wavekiln::emu
