#include "diagnose/code/known_addresses.h"

#include <llvm/ADT/STLExtras.h>

namespace wavekiln::code {
namespace {

using isa::Opcode;

// Numbers are kept for only so many instructions after an s_getpc.
constexpr unsigned longest_sequence = 12;

// The result, with SCC as its 33rd bit.
std::optional<std::uint64_t> compute(Opcode opcode, std::uint64_t a, std::uint64_t b,
                                     std::optional<std::uint64_t> scc) {
  const auto is_negative = static_cast<std::int32_t>(a) < 0;
  switch (opcode) {
    // GFX12 leaves it to the code to widen the 48-bit program counter.
    case Opcode::s_sext_i32_i16:
    case Opcode::s_mov_b32: return a;
    case Opcode::s_abs_i32: return is_negative ? -a & UINT32_MAX : a;
    case Opcode::s_add_i32:
    case Opcode::s_add_u32: return a + b;
    case Opcode::s_sub_i32:
    case Opcode::s_sub_u32: return a - b;
    case Opcode::s_addc_u32: return scc ? std::optional(a + b + *scc) : std::nullopt;
    case Opcode::s_subb_u32: return scc ? std::optional(a - b - *scc) : std::nullopt;
    case Opcode::s_cmp_ge_i32:
      return std::uint64_t{static_cast<std::int32_t>(a) >= static_cast<std::int32_t>(b)} << 32;
    default: return std::nullopt;
  }
}

bool has_known_scc(Opcode opcode) {
  return opcode == Opcode::s_add_u32 || opcode == Opcode::s_sub_u32 ||
         opcode == Opcode::s_cmp_ge_i32;
}

}  // namespace

const KnownAddresses::Value* KnownAddresses::in(unsigned sgpr) const {
  const auto* found = std::ranges::find(values_, sgpr, &Value::sgpr);
  return found != values_.end() ? found : nullptr;
}

std::optional<std::uint64_t> KnownAddresses::address_in(unsigned sgpr) const {
  const Value* low = in(sgpr);
  const Value* high = in(sgpr + 1);
  if (low == nullptr || high == nullptr || low->part != Part::low || high->part != Part::high)
    return std::nullopt;
  return std::uint64_t{high->bits} << 32 | low->bits;
}

// A source that the instruction lacks counts as 0.
std::optional<KnownAddresses::Value> KnownAddresses::source_of(const Op& op, unsigned index) const {
  const isa::Registers* source = op.source(isa::source_fields[index]);
  if (source == nullptr) return Value{.bits = op.constants[index].value_or(0)};
  const Value* value = in(source->first);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

llvm::SmallVector<KnownAddresses::Value, 2> KnownAddresses::results_of(
    const Op& op, std::uint64_t address) const {
  if (op.writes.empty() || !op.is(kind::salu | kind::get_pc)) return {};
  const unsigned destination = op.writes.front().first;
  const auto pair = [&](std::uint64_t whole) {
    return llvm::SmallVector<Value, 2>{
        {destination, static_cast<std::uint32_t>(whole), Part::low},
        {destination + 1, static_cast<std::uint32_t>(whole >> 32), Part::high}};
  };
  if (op.is(kind::get_pc)) return pair(address + 4);
  if (const auto copied = target_of(op); copied && op.opcode == Opcode::s_mov_b64)
    return pair(*copied);

  // A distance within one code object fits in 32 bits.
  const auto distance = op.constants[1];
  if (const auto start = target_of(op); start && distance && op.opcode == Opcode::s_add_nc_u64)
    return pair(*start + static_cast<std::int32_t>(*distance));
  const std::optional<Value> a = source_of(op, 0);
  const std::optional<Value> b = source_of(op, 1);
  const Value* scc = in(isa::reg::scc);
  if (!a || !b || (a->part != Part::number && b->part != Part::number)) return {};
  const auto result =
      compute(op.opcode, a->bits, b->bits,
              scc != nullptr ? std::optional<std::uint64_t>(scc->bits) : std::nullopt);
  if (!result) return {};
  llvm::SmallVector<Value, 2> results;
  if (destination != isa::reg::scc)
    results.push_back(
        {destination, static_cast<std::uint32_t>(*result), std::max(a->part, b->part)});
  if (has_known_scc(op.opcode))
    results.push_back({isa::reg::scc, static_cast<std::uint32_t>(*result >> 32 & 1)});
  return results;
}

std::optional<std::uint64_t> KnownAddresses::update(const Op& op, std::uint64_t address) {
  std::optional<std::uint64_t> copied;
  for_each([&](unsigned sgpr, std::uint64_t target) {
    const auto is_of_pair = [&](const isa::Registers& one) {
      return one.overlaps({static_cast<std::uint16_t>(sgpr), 2});
    };
    if (op.flow == Flow::next && llvm::any_of(op.reads, is_of_pair) &&
        llvm::none_of(op.writes, is_of_pair))
      copied = target;
  });
  const auto results = results_of(op, address);
  llvm::erase_if(values_, [&](const Value& value) {
    return llvm::any_of(op.writes,
                        [&](auto& result) { return value.sgpr - result.first < result.count; });
  });
  values_.append(results);
  since_get_pc_ = op.is(kind::get_pc) ? 0 : since_get_pc_ + 1;
  if (since_get_pc_ > longest_sequence) forget_numbers();
  return copied;
}

void KnownAddresses::forget_numbers() {
  llvm::erase_if(values_, [](const Value& value) { return value.part == Part::number; });
}

std::optional<std::uint64_t> KnownAddresses::target_of(const Op& op) const {
  return op.reads.empty() ? std::nullopt : address_in(op.reads.front().first);
}

std::optional<bool> KnownAddresses::takes(const Op& branch) const {
  const Value* scc = in(isa::reg::scc);
  if (scc == nullptr ||
      (branch.opcode != Opcode::s_cbranch_scc0 && branch.opcode != Opcode::s_cbranch_scc1))
    return std::nullopt;
  return (scc->bits != 0) == (branch.opcode == Opcode::s_cbranch_scc1);
}

}  // namespace wavekiln::code
