#include "diagnose/code/known_addresses.h"

#include <llvm/ADT/STLExtras.h>

namespace wavekiln::code {
namespace {

// Whether the instruction's only source in a register is its destination, `sgpr`.
bool updates_in_place(const Op& op, unsigned sgpr) {
  return op.writes.front().first == sgpr && !op.reads.empty() &&
         op.reads.front().field == isa::Field::src0 &&
         llvm::all_of(op.reads, [&](const isa::Registers& read) {
           return read.field == isa::Field::none ||
                  (read.field == isa::Field::src0 && read.first == sgpr);
         });
}

}  // namespace

bool KnownAddresses::apply(const Op& op, Pair& pair) {
  const unsigned low = pair.registers.first;
  if (updates_in_place(op, low) && op.opcode == isa::Opcode::s_add_u32) {
    pair.address += op.constant;
    return !std::exchange(pair.awaits_carry, true);
  }
  if (!updates_in_place(op, low + 1)) return false;
  if (op.opcode == isa::Opcode::s_addc_u32) {
    pair.address += std::uint64_t{op.constant} << 32;
    return std::exchange(pair.awaits_carry, false);
  }
  // GFX12 leaves it to the code to widen the 48-bit program counter.
  return op.opcode == isa::Opcode::s_sext_i32_i16;
}

std::optional<std::uint64_t> KnownAddresses::update(const Op& op, std::uint64_t address) {
  std::optional<std::uint64_t> copied;
  for (auto* pair = pairs_.begin(); pair != pairs_.end();) {
    const auto is_of_pair = [&](const isa::Registers& one) {
      return one.overlaps(pair->registers);
    };
    if (op.flow == Flow::next && llvm::any_of(op.reads, is_of_pair) &&
        llvm::none_of(op.writes, is_of_pair))
      copied = pair->address;
    const bool stays = llvm::none_of(op.writes, is_of_pair) || apply(op, *pair);
    pair = stays ? pair + 1 : pairs_.erase(pair);
  }
  if (op.is(kind::get_pc) && !op.writes.empty()) pairs_.push_back({op.writes.front(), address + 4});
  return copied;
}

std::optional<std::uint64_t> KnownAddresses::target_of(const Op& op) const {
  for (const Pair& pair : pairs_) {
    if (!op.reads.empty() && op.reads.front().first == pair.registers.first && !pair.awaits_carry)
      return pair.address;
  }
  return std::nullopt;
}

}  // namespace wavekiln::code
