#include "observe/races/memory_model.h"

namespace wavekiln::observe {
namespace {

using isa::Opcode;

enum class MemoryScope : emu::u8 { none, workgroup, device };

// Of the cache policy. CDNA 3 calls the first sc0.
constexpr unsigned glc = 0x1;
constexpr unsigned sc1 = 0x10;
constexpr unsigned shader_engine = 0x8;

bool has_scope_bits(const Processor& processor) {
  return processor.family == Family::cdna3 || processor.family == Family::cdna4;
}

// Elsewhere an atomic store is the same instruction as a plain one.
bool marks_atomic_stores(const Processor& processor) {
  return has_scope_bits(processor) || processor.has_memory_scopes();
}

MemoryScope scope_of(const isa::Instruction& instruction, const Processor& processor) {
  const unsigned policy = instruction.bits(isa::Field::cpol);
  const auto by = [&](unsigned device, unsigned workgroup) {
    if ((policy & device) != 0) return MemoryScope::device;
    return (policy & workgroup) != 0 ? MemoryScope::workgroup : MemoryScope::none;
  };
  // GFX12's scopes from the device up have the bit that is sc1 on CDNA 3.
  if (processor.has_memory_scopes()) return by(sc1, shader_engine);
  const bool is_scalar = !instruction.info().is_per_lane();
  return has_scope_bits(processor) && !is_scalar ? by(sc1, glc) : by(glc, 0);
}

MemoryUse without_rivals(const isa::Instruction& instruction, const Processor& processor) {
  const isa::OpcodeInfo& info = instruction.info();
  if (info.is_atomic()) {
    const bool gives_old = (instruction.bits(isa::Field::cpol) & glc) != 0;
    const Way way = info.touch == isa::Touch::compare_and_swap        ? Way::compare_and_swap
                    : gives_old || info.touch == isa::Touch::exchange ? Way::atomic_write
                                                                      : Way::accumulate;
    return {.way = way, .signals = true, .listens = gives_old};
  }
  const auto scope = static_cast<unsigned>(scope_of(instruction, processor));
  if (info.touch != isa::Touch::store)
    return {.way = static_cast<Way>(scope), .listens = scope != 0};
  // Scalar stores are only ever written by hand, for flags.
  if (!info.is_per_lane()) return {.way = Way::atomic_write, .signals = true};
  return {.way = static_cast<Way>(static_cast<unsigned>(Way::write) + scope),
          .signals = scope != 0 || !marks_atomic_stores(processor)};
}

}  // namespace

MemoryUse memory_use_of(const isa::Instruction& instruction, const Processor& processor) {
  MemoryUse use = without_rivals(instruction, processor);
  for (unsigned other = 0; other <= static_cast<unsigned>(Way::compare_and_swap); ++other) {
    if (!are_compatible(use.way, static_cast<Way>(other), /*are_neighbours=*/false, processor))
      use.rivals |= 1U << other;
  }
  return use;
}

bool are_compatible(Way one, Way other, bool are_neighbours, const Processor& processor) {
  const auto in_scope = [&](Way way) {
    if (way == Way::group_read) return are_neighbours ? Way::atomic_read : Way::read;
    if (way == Way::group_write) return are_neighbours ? Way::atomic_write : Way::write;
    return way;
  };
  const auto goes_with = [&](Way plain, Way second) {
    // A loop of compare-and-swap starts with a plain read.
    if (plain == Way::read) return !is_write(second) || second == Way::compare_and_swap;
    // A store that may be an atomic one is how a flag is set or a lock is freed. But it would
    // overwrite a sum.
    if (plain == Way::write) {
      return !marks_atomic_stores(processor) && second != Way::read && second != Way::write &&
             second != Way::accumulate;
    }
    return true;
  };
  return goes_with(in_scope(one), in_scope(other)) && goes_with(in_scope(other), in_scope(one));
}

bool invalidates_caches(const isa::Instruction& instruction, const Processor& processor) {
  switch (instruction.opcode) {
    case Opcode::buffer_wbinvl1:
    case Opcode::buffer_wbinvl1_vol:
    case Opcode::buffer_gl1_inv: return true;
    case Opcode::buffer_inv:
    case Opcode::global_inv:
    case Opcode::global_wbinv: return scope_of(instruction, processor) == MemoryScope::device;
    default: return false;
  }
}

bool writes_caches_back(const isa::Instruction& instruction) {
  return instruction.opcode == Opcode::buffer_wbl2 &&
         (instruction.bits(isa::Field::cpol) & sc1) != 0;
}

// Each of their dies has an L2 cache of its own.
bool needs_write_back(const Processor& processor) { return has_scope_bits(processor); }

}  // namespace wavekiln::observe
