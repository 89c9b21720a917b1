// A vector ALU instruction is a lane function and a few facts about it. Everything else (EXEC,
// source and output modifiers, float modes, SDWA, DPP, op_sel) is put around the function here, in
// the same way for all of them.
#pragma once

#include <span>
#include <string_view>

#include "emu/interpreter/first_lane.h"
#include "emu/interpreter/lane_function.h"
#include "emu/lower/lowerings.h"

namespace wavekiln::emu {

enum class Form : u8 {
  ordinary,
  packed,        // Applied to both halves of a register, or with 32 bits to both of a pair.
  dot,           // Two sources are pairs of halves that op_sel may rearrange.
  dot_of_small,  // The same, but the halves hold bytes or nibbles, which are never negated.
  mixed,         // An f32 function whose sources may each be f16.
  mixed_low,     // The same, with an f16 result in one half.
  mixed_high,
  scalar,  // Applied once, to SGPRs. Its flag is SCC.
};

// What a 16-bit result in the low half of a register does to the high half. RDNA always keeps it.
enum class HighHalf : u8 {
  by_encoding,  // Kept if the instruction has op_sel, else zeroed.
  kept,         // Except on GCN 3.
  zeroed,
};

inline constexpr std::array accumulating{Field::src0, Field::src1, Field::vdst};
inline constexpr std::array literal_addend{Field::src0, Field::src1, Field::imm};
inline constexpr std::array literal_factor{Field::src0, Field::imm, Field::src1};

struct Quirks {
  Form form = Form::ordinary;
  std::array<Field, 3> sources = source_fields;
  LaneFunction saturating{};  // With the clamp bit. Other integer operations ignore that.
  const FirstLaneFunction* on_progressions = nullptr;
  Field uniform = Field::none;  // Gives the function's Uniform parameter.
  HighHalf high_half = HighHalf::by_encoding;
  bool reads_high_half = false;
  bool sees_denormals = false;  // In its sources, whatever the mode.
  bool picks_a_source = false;  // So outside IEEE mode, it treats signalling NaNs as quiet.
  bool writes_exec = false;
  bool mixes_bf16 = false;  // Instead of f16.
};

struct VectorOp {
  std::string_view name;
  LaneFunction function;
  Quirks quirks{};
};

Lowering vector_lowering(const LaneFunction& function, const Quirks& quirks = {});
void add_ops(Lowerings& table, std::span<const VectorOp> ops);

}  // namespace wavekiln::emu
