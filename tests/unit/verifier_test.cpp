// Every other suite runs with the verifier on, and so shows that it passes what is right.
#include "emu/ir/verifier.h"

#include <gtest/gtest.h>

namespace wavekiln::emu {
namespace {

constexpr Primitive add{{"add"}};
constexpr Primitive locate{{"locate"}, {.kind = OpKind::locate, .writes = state::access}};
constexpr Primitive transfer{{"transfer"}, {.kind = OpKind::transfer, .reads = state::access}};
constexpr Primitive skip{{"skip"}, {OpKind::skip}};
constexpr Primitive finish{{"finish"}, {OpKind::exit}};

constexpr Place v0 = rows(row::first_vgpr);
constexpr Place t0 = rows(row::first_temporary);

// Each list is one instruction, in a kernel that has four VGPRs.
std::string broken_by(std::initializer_list<std::vector<MicroOp>> instructions, bool ends = true) {
  Block block{{.registers = {4}}};
  for (const auto& ops : instructions) block.instructions.push_back({.ops = ops});
  if (ends) block.instructions.push_back({.ops = {{&finish}}});
  return verify(block).value_or(Violation{}).rule;
}

TEST(Verifier, KeepsTemporariesToOneInstruction) {
  EXPECT_EQ(broken_by({{{&add, t0}, {&add, v0, {t0}}}}), "");
  EXPECT_EQ(broken_by({{{&add, t0}}, {{&add, v0, {t0}}}}),
            "'v0 = add t0' reads a temporary before it is written");
}

TEST(Verifier, KeepsToTheRegistersOfTheWave) {
  EXPECT_EQ(broken_by({{{&add, rows(row::first_vgpr + 2, 2)}}}), "");
  EXPECT_NE(broken_by({{{&add, rows(row::first_vgpr + 3, 2)}}}), "");
  EXPECT_NE(broken_by({{{&add, rows(row::zero)}}}), "");
  EXPECT_NE(broken_by({{{.primitive = &add, .dst = v0, .obeys_exec = false}}}), "");
}

TEST(Verifier, WantsALocatorBeforeATransfer) {
  EXPECT_EQ(broken_by({{{&locate}, {&transfer, v0}}}), "");
  EXPECT_NE(broken_by({{{&locate}}, {{&transfer, v0}}}), "");
}

TEST(Verifier, WantsALabelAfterASkip) {
  const MicroOp from{.primitive = &skip, .label = 1};
  const MicroOp to{.primitive = &label, .label = 1};
  EXPECT_EQ(broken_by({{from, to}}), "");
  EXPECT_NE(broken_by({{to, from}}), "");
  EXPECT_NE(broken_by({{from}, {to}}), "");
}

TEST(Verifier, WantsExecRestored) {
  constexpr Place saved = slots(slot::saved_exec, 2);
  EXPECT_EQ(broken_by({{{&add, saved}, {&add, {}, {saved}}}}), "");
  EXPECT_EQ(broken_by({{{&add, saved}}}), "it does not restore EXEC");
}

TEST(Verifier, WantsOneEnd) {
  EXPECT_NE(broken_by({{{&add, v0}}}, /*ends=*/false), "");
  EXPECT_NE(broken_by({{{&finish}}}), "");
}

}  // namespace
}  // namespace wavekiln::emu
