// The expected values are from AMD's ISA manuals.
#include <gtest/gtest.h>

#include "isa/decoder.h"

namespace wavekiln::isa {
namespace {

Instruction decoded(std::string_view target, std::initializer_list<std::uint32_t> words) {
  const Processor& processor = *find_processor(target);
  Decoder decoder(processor, exact_features(processor, processor.has_wave32));
  return decoder.decode(std::as_bytes(std::span(words))).value_or(Instruction());
}

TEST(Opcode, IsTheSameUnderEverySpelling) {
  for (const char* target : {"gfx803", "gfx942", "gfx1100", "gfx1201"})
    EXPECT_EQ(decoded(target, {0x8080'0101}).opcode, Opcode::s_sub_u32) << target;
  EXPECT_EQ(decoded("gfx1201", {0x8080'0101}).mnemonic, "s_sub_co_u32");
  EXPECT_EQ(decoded("gfx906", {0xd86c'0000, 0}).opcode, Opcode::ds_read_b32);
  EXPECT_EQ(decoded("gfx1100", {0xd8d8'0000, 0}).opcode, Opcode::ds_read_b32);
}

TEST(Opcode, TellsApartTwoMeaningsOfOneSpelling) {
  const Instruction with_carry = decoded("gfx803", {0x3200'0100});
  const Instruction without = decoded("gfx906", {0x6800'0100});
  EXPECT_EQ(with_carry.mnemonic, without.mnemonic);
  EXPECT_EQ(with_carry.opcode, Opcode::v_add_co_u32);
  EXPECT_EQ(without.opcode, Opcode::v_add_u32);
}

TEST(Opcode, IsFoundByItsOwnName) {
  for (std::size_t number = 1; number < opcode_count; ++number) {
    const auto opcode = static_cast<Opcode>(number);
    EXPECT_EQ(opcode_named(name_of(opcode)), opcode);
  }
  EXPECT_FALSE(opcode_named("ds_load_b32"));
}

TEST(Opcode, HasItsMatrixShape) {
  EXPECT_EQ(info_of(Opcode::v_mfma_f32_4x4x1f32).matrix.blocks, 16);
  EXPECT_EQ(info_of(Opcode::v_mfma_f32_32x32x2bf16).matrix.blocks, 2);
  EXPECT_EQ(info_of(Opcode::v_mfma_f32_32x32x4bf16).matrix.blocks, 1);
  EXPECT_EQ(info_of(Opcode::v_mfma_f32_32x32x4bf16_1k).matrix.blocks, 2);

  const MatrixShape& sparse = info_of(Opcode::v_smfmac_f32_16x16x64_bf8_fp8).matrix;
  EXPECT_TRUE(sparse.is_sparse && sparse.size == 16 && sparse.depth == 64 && sparse.blocks == 1);
  EXPECT_TRUE(sparse.a == Element::bf8 && sparse.b == Element::fp8 && sparse.d == Element::f32);
}

}  // namespace
}  // namespace wavekiln::isa
