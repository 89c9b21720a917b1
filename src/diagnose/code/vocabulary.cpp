#include "diagnose/code/vocabulary.h"

#include <algorithm>
#include <memory>

#include "isa/stray_bits.h"
#include "support/text.h"

namespace wavekiln::code {
namespace {

using isa::Field;

Flow flow_of(const isa::Instruction& instruction) {
  constexpr unsigned abort_trap = 2;
  const bool aborts =
      instruction.opcode == isa::Opcode::s_trap && instruction.bits(Field::simm16) == abort_trap;
  return aborts ? Flow::end : instruction.info().flow;
}

// DenseMap keeps the two highest keys for itself, and no instruction starts with such a word.
bool is_reserved_key(std::uint64_t key) { return key >= UINT64_MAX - 1; }

}  // namespace

const isa::Registers* Op::source(Field field) const {
  const auto found = std::ranges::find(reads, field, &isa::Registers::field);
  return found != reads.end() ? &*found : nullptr;
}

Vocabulary::Vocabulary(const Processor& processor, bool is_wave32)
    : decoder_(processor, isa::exact_features(processor, is_wave32)) {}

const Op& Vocabulary::look_up(ByteView code) {
  const auto first = load<std::uint32_t>(code.data());
  if (const Op* op = short_ops_.lookup(first)) return *op;
  const std::uint64_t both = code.size() >= 8 ? load<std::uint64_t>(code.data()) : UINT64_MAX;
  if (const Op* op = is_reserved_key(both) ? nullptr : long_ops_.lookup(both)) {
    const std::size_t size = op->words * 4;
    if (size == 8 || (size <= code.size() && std::memcmp(op->bytes, code.data(), size) == 0))
      return *op;
  }
  const Op& op = describe(code);
  if (op.flow == Flow::illegal) return op;
  if (op.words == 1) {
    short_ops_[first] = &op;
  } else if (!is_reserved_key(both)) {
    long_ops_[both] = &op;
  }
  return op;
}

const Op& Vocabulary::in_banks(const Op* op, isa::Banks banks) {
  if (op->banks == banks || !op->info().is_per_lane() || op->flow == Flow::illegal) return *op;
  const Op*& known = banked_ops_[{op->bytes, banks}];
  if (known == nullptr) known = &describe({op->bytes, op->words * std::size_t{4}}, banks);
  return *known;
}

std::string Vocabulary::text_of(const Op& op) {
  const ByteView code(op.bytes, op.words * 4);
  isa::Decoder& decoder = op.is(kind::dual_issue) ? wave32_decoder() : decoder_;
  return isa::decode_as_card(decoder, code) ? decoder.print_last() : decoder.print(code);
}

isa::Decoder& Vocabulary::wave32_decoder() {
  if (wave32_decoder_) return *wave32_decoder_;
  return wave32_decoder_.emplace(processor(), isa::exact_features(processor(), /*is_wave32=*/true));
}

const Op& Vocabulary::describe(ByteView code, isa::Banks banks) {
  Op& op = *new (arena_) Op{.bytes = code.data(), .banks = banks};
  isa::Decoder* decoder = &decoder_;
  auto instruction = isa::decode_as_card(*decoder, code);
  if (!instruction && processor().has_wave32) {
    // Dual issue in a wave of 64 is reported as what it is.
    decoder = &wave32_decoder();
    instruction = decoder->decode(code);
    if (instruction && !instruction->is_dual()) return op;
  }
  if (!instruction) return op;
  isa::select_banks(*instruction, banks);
  op.new_banks = isa::banks_set_by(*instruction, processor());
  const isa::Effects effects = isa::effects_of_last(*decoder, *instruction);
  op.opcode = instruction->opcode;
  op.reads = keep(effects.reads);
  op.writes = keep(effects.writes);
  op.immediate = instruction->has(Field::simm16) ? instruction->bits(Field::simm16) & 0xffff
                                                 : instruction->bits(Field::offset);
  for (std::size_t index = 0; index < op.constants.size(); ++index) {
    const isa::Operand& source = (*instruction)[isa::source_fields[index]];
    if (source.kind == isa::Operand::Kind::constant) op.constants[index] = source.value;
  }
  // s_setreg_imm32_b32 has its value there.
  if (instruction->has(Field::imm) && !op.constants[0])
    op.constants[0] = instruction->bits(Field::imm);
  op.merges = effects.merges;
  op.operation = isa::operation_of(*instruction, processor());
  op.wait = isa::wait_of(*instruction, processor());
  op.flow = flow_of(*instruction);
  op.words = instruction->size / 4;
  op.kinds = kinds_of(*instruction, effects, processor());
  if (op.is(kind::mfma | kind::wmma)) op.passes = passes_of(*instruction, processor());
  return op;
}

std::span<const isa::Registers> Vocabulary::keep(const isa::RegisterList& list) {
  const std::size_t count = list.end() - list.begin();
  auto* kept = arena_.Allocate<isa::Registers>(count);
  std::uninitialized_copy(list.begin(), list.end(), kept);
  return {kept, count};
}

}  // namespace wavekiln::code
