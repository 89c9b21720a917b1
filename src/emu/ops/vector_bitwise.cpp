// Vector moves, logic, shifts and bit fields.
#include "emu/interpreter/elements.h"
#include "emu/lower/rows.h"
#include "emu/lower/vector_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/bitwise.h"
#include "emu/semantics/integer.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

constexpr VectorOp ops[] = {
    {"v_mov_b32", hot<move<u32>>, {.on_progressions = &linear<move<u32>>}},
    {"v_mov_b64", hot<move<u64>>, {.on_progressions = &linear<move<u64>>}},
    {"v_accvgpr_mov_b32", hot<move<u32>>},
    {"v_accvgpr_read_b32", hot<move<u32>>},
    {"v_accvgpr_write_b32", hot<move<u32>>},
    {"v_cndmask_b32", hot<second_if<u32>>},
    {"v_not_b32", simd<bit_not<u32>>},
    {"v_and_b32", hot<bit_and<u32>>, {.on_progressions = &passing<bit_and<u32>>}},
    {"v_or_b32", hot<bit_or<u32>>, {.on_progressions = &passing<bit_or<u32>>}},
    {"v_xor_b32", hot<bit_xor<u32>>},
    {"v_xnor_b32", simd<xnor<u32>>},
    {"v_mov_b16", simd<move<u16>>},
    {"v_cndmask_b16", simd<second_if<u16>>},
    {"v_not_b16", simd<bit_not<u16>>},
    {"v_and_b16", simd<bit_and<u16>>},
    {"v_or_b16", simd<bit_or<u16>>},
    {"v_xor_b16", simd<bit_xor<u16>>},
    {"v_bitop3_b16", simd<by_truth_table<u16>>, {.uniform = Field::bitop3}},
    {"v_bitop3_b32", simd<by_truth_table<u32>>, {.uniform = Field::bitop3}},
    {"v_bitop2_b32", simd<by_truth_table_of_two>, {.uniform = Field::bitop3}},
    {"v_xor3_b32", simd<xor3>},
    {"v_or3_b32", simd<or3>},
    {"v_and_or_b32", hot<and_or, 0b010>},
    {"v_lshl_or_b32", hot<shift_or, 0b011, 0b010>, {.on_progressions = &passing<shift_or, 0b100>}},
    {"v_bfi_b32", simd<blend>},

    {"v_lshlrev_b32",
     hot<shift_left_reversed<u32>>,
     {.on_progressions = &linear<shift_left_reversed<u32>, 0b10, 0b01>}},
    {"v_lshrrev_b32",
     hot<shift_right_reversed<u32>>,
     {.on_progressions = &flat<shift_right_reversed<u32>, 0b10>}},
    {"v_ashrrev_i32",
     hot<shift_right_reversed<i32>>,
     {.on_progressions = &flat<shift_right_reversed<i32>, 0b10>}},
    {"v_lshlrev_b64",
     hot<shift_left_in_halves>,
     {.on_progressions = &linear<shift_left_in_halves, 0b10, 0b01>}},
    {"v_lshrrev_b64", hot<shift_right_in_halves<u32>>},
    {"v_ashrrev_i64", hot<shift_right_in_halves<i32>>},
    {"v_lshlrev_b16", simd<shift_left_reversed<u16>>},
    {"v_lshrrev_b16", simd<shift_right_reversed<u16>>},
    {"v_ashrrev_i16", simd<shift_right_reversed<i16>>},
    {"v_pk_lshlrev_b16", simd<shift_left_reversed<u16>>, {.form = Form::packed}},
    {"v_pk_lshrrev_b16", simd<shift_right_reversed<u16>>, {.form = Form::packed}},
    {"v_pk_ashrrev_i16", simd<shift_right_reversed<i16>>, {.form = Form::packed}},
    {"v_alignbit_b32", simd<align_bits>},
    {"v_alignbyte_b32", simd<align_bytes>},

    {"v_bfe_i32", simd<extract_field<i32>>},
    {"v_bfe_u32", hot<extract_field<u32>, 0b110>},
    {"v_bfm_b32", simd<field_mask<u32>>},
    {"v_bfrev_b32", simd<reverse_bits<u32>>},
    {"v_bcnt_u32_b32", simd<count_ones_add>},
    {"v_ffbl_b32", simd<first_one<u32>>},
    {"v_ffbh_u32", simd<leading_zeros<u32>>},
    {"v_ffbh_i32", simd<leading_signs<i32>>},
    {"v_mbcnt_lo_u32_b32", simd<count_lower_lanes<0>>},
    {"v_mbcnt_hi_u32_b32", simd<count_lower_lanes<32>>},
    {"v_prng_b32", simd<next_random>},
    {"v_perm_b32", selecting<permute_bytes>},
};

// Takes one half from each of two register pairs.
void lower_move_halves(Emitter& emitter) {
  const auto half = [&](Field source, Field modifiers) {
    const bool is_high = (emitter.bits(modifiers) & isa::modifier::op_sel) != 0;
    const Row chosen = source_row(emitter, source, type_of<u64>) + (is_high ? 1 : 0);
    return compute(emitter, simd<move<u32>>, {chosen});
  };
  const Row low = half(Field::src0, Field::src0_modifiers);
  write_destination_pair(emitter, low, half(Field::src1, Field::src1_modifiers));
}

// Sixteen indices in src[2] each pick an entry of a table, which goes on from src[1] to src[0].
// `offset` is the bits of an entry.
void look_up(Wave& wave, const Step& step) {
  const unsigned bits = step.offset;
  const unsigned low_dwords = bits == 4 ? 1 : 2;
  std::array<Lanes, 4> table;
  for (unsigned dword = 0; dword < bits / 2; ++dword)
    table[dword] =
        wave.rows[dword < low_dwords ? step.src[1] + dword : step.src[0] + dword - low_dwords];
  for_each_lane_in(wave.exec(), [&](unsigned lane) {
    for (unsigned index = 0; index < 16; ++index) {
      const u32 entry = element_at(&wave.rows[step.src[2]], lane, 4 * index, 4);
      set_element(&wave.rows[step.dst], lane, index * bits, bits,
                  element_at(table.data(), lane, entry * bits, bits));
    }
  });
}

template <unsigned Bits>
void lower_look_up(Emitter& emitter) {
  const auto source = [&](Field field, bool is_wide) {
    return rows(source_row(emitter, field, is_wide ? type_of<u64> : type_of<u32>), is_wide ? 2 : 1);
  };
  const std::array sources{source(Field::src0, Bits == 8), source(Field::src1, Bits > 4),
                           source(Field::src2, true)};
  const Row result = emitter.temporary(Bits / 2);
  emitter.emit(plain<look_up>, {.dst = rows(result, Bits / 2), .src = sources, .offset = Bits});
  write_destination(emitter, result, Bits / 2);
}

}  // namespace

void add_vector_bitwise_ops(Lowerings& table) {
  add_ops(table, ops);
  table.add({
      {"v_pk_mov_b32", lower_move_halves},
      {"v_perm_pk16_b4_u4", lower_look_up<4>},
      {"v_perm_pk16_b6_u4", lower_look_up<6>},
      {"v_perm_pk16_b8_u4", lower_look_up<8>},
  });
}

}  // namespace wavekiln::emu
