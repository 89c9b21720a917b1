#include "isa/stray_bits.h"

#include <algorithm>

namespace wavekiln::isa {
namespace {

// An instruction's first two dwords.
using Word = std::uint64_t;

constexpr Word bits_at(unsigned first, unsigned count) { return ((Word{1} << count) - 1) << first; }

constexpr unsigned abs_at = 8, op_sel_at = 11, clamp_at = 15, omod_at = 59, neg_at = 61;
constexpr std::array<unsigned, 3> op_sel_high_at{59, 60, 14};
constexpr Word op_sel_high_bits = bits_at(14, 1) | bits_at(59, 2);

enum class Format : std::uint8_t { other, ds, vopd, vop3, vop3p, tensor, scales };

Format encoding_of(std::uint32_t first, const Processor& processor) {
  using enum Format;
  if (first >> 26 == 0x36) return ds;
  if (processor.family == Family::cdna5) {
    if (first >> 26 == 0x34) return tensor;
    if (first >> 16 == 0xcc35 || first >> 16 == 0xcc3a) return scales;
  }
  if (processor.is_rdna() ? first >> 24 == 0xcc : first >> 23 == 0x1a7) return vop3p;
  if (first >> 26 == (processor.is_rdna() ? 0x35 : 0x34)) return vop3;
  return first >> 26 == 0x32 && processor.family >= Family::rdna3 ? vopd : other;
}

class Retrier {
 public:
  Retrier(Decoder& decoder, ByteView code)
      : decoder_(decoder), code_(code), word_(load<Word>(code.data())) {}

  struct RegisterField {
    Field field;
    unsigned first_bit;
  };

  // Tries each choice of fields, and takes one only if the instruction has none of them.
  std::optional<Instruction> without_registers(std::span<const RegisterField> fields) {
    for (unsigned choice = 1; choice < 1U << fields.size(); ++choice) {
      Word cleared = 0;
      for (unsigned index = 0; index < fields.size(); ++index)
        cleared |= bit_field(choice, index, 1) * bits_at(fields[index].first_bit, 8);
      auto instruction = decode(cleared);
      const auto is_lost = [&](const RegisterField& one) {
        return instruction->has(one.field) && bit_field(cleared & word_, one.first_bit, 8) != 0;
      };
      if (instruction && std::ranges::none_of(fields, is_lost)) return instruction;
    }
    return std::nullopt;
  }

  std::optional<Instruction> as_vop3(bool has_op_sel) {
    constexpr Word outer = bits_at(clamp_at, 1) | bits_at(omod_at, 2) | bits_at(neg_at, 3);
    auto instruction = decode(outer);
    const auto has_carry = [&] {
      return instruction->has(Field::vdst) && instruction->has(Field::sdst);
    };
    // An instruction with a carry has its register where the others have these.
    if (!instruction) {
      instruction = decode(outer | bits_at(abs_at, 3) | (has_op_sel ? bits_at(op_sel_at, 4) : 0));
      if (!instruction || has_carry()) return std::nullopt;
    }
    restore(*instruction, neg_at, modifier::negate);
    (*instruction)[Field::clamp] = {Operand::Kind::constant, bit_field(word_, clamp_at, 1)};
    (*instruction)[Field::omod] = {Operand::Kind::constant, bit_field(word_, omod_at, 2)};
    if (has_carry()) return instruction;
    restore(*instruction, abs_at, modifier::absolute);
    if (has_op_sel) {
      restore(*instruction, op_sel_at, modifier::op_sel);
      (*instruction)[Field::src0_modifiers].value |=
          Word{bit_field(word_, op_sel_at + 3, 1)} * modifier::dst_op_sel;
    }
    return instruction;
  }

  // op_sel is left alone if it can be, since it may be a sparse matrix's index key.
  std::optional<Instruction> as_vop3p() {
    constexpr Word others = bits_at(abs_at, 3) | bits_at(clamp_at, 1) | bits_at(neg_at, 3);
    auto instruction = decode(others, op_sel_high_bits);
    if (!instruction) instruction = decode(others | bits_at(op_sel_at, 3), op_sel_high_bits);
    // MFMA has other fields in these places.
    if (!instruction || instruction->has(Field::cbsz)) return std::nullopt;
    for (unsigned source = 0; source < modifier_fields.size(); ++source) {
      const Word is_high = bit_field(word_, op_sel_high_at[source], 1);
      (*instruction)[modifier_fields[source]].value = is_high * modifier::op_sel_high;
    }
    restore(*instruction, neg_at, modifier::negate);
    restore(*instruction, abs_at, modifier::negate_high);
    restore(*instruction, op_sel_at, modifier::op_sel);
    (*instruction)[Field::clamp] = {Operand::Kind::constant, bit_field(word_, clamp_at, 1)};
    return instruction;
  }

  // It has an image instruction's encoding, and LLVM wants a value in each field that it lacks.
  std::optional<Instruction> as_tensor() {
    return decode(bits_at(0, 14) | bits_at(22, 4) | bits_at(32, 18) | bits_at(55, 9),
                  0x7c00'0000'0040'0001);
  }

  // Scales are a prefix to a WMMA instruction. LLVM wants v0 as their unused third source.
  std::optional<Instruction> as_scales() { return decode(bits_at(50, 9), bits_at(58, 1)); }

  // In 64 bits, either half of the scratch's base stands for the whole. LLVM takes only the low
  // one.
  std::optional<Instruction> with_whole_scratch_base() {
    const auto is_base = [](const Operand& operand) {
      return operand.kind == Operand::Kind::scalar && operand.value == reg::scratch_base;
    };
    constexpr RegisterField sources[] = {{Field::src0, 0},
                                         {Field::src1, 8},
                                         {Field::src0, 32},
                                         {Field::src1, 41},
                                         {Field::src2, 50}};
    for (const auto& [field, first_bit] : sources) {
      if (bit_field(word_, first_bit, 8) != reg::scratch_base + 1) continue;
      auto instruction = decode(bits_at(first_bit, 1));
      if (instruction && is_base((*instruction)[field])) return instruction;
    }
    return std::nullopt;
  }

 private:
  std::optional<Instruction> decode(Word cleared, Word set = 0) {
    std::array<std::byte, 20> bytes{};
    const std::size_t size = std::min(code_.size(), bytes.size());
    std::copy_n(code_.begin(), size, bytes.begin());
    store(bytes.data(), (word_ & ~cleared) | set);
    return decoder_.decode(std::span(bytes).first(size));
  }

  // The encoding has one bit for each source, from `first_bit` on.
  void restore(Instruction& instruction, unsigned first_bit, unsigned modifier_bit) const {
    for (unsigned source = 0; source < modifier_fields.size(); ++source) {
      Operand& modifiers = instruction[modifier_fields[source]];
      modifiers.kind = Operand::Kind::constant;
      modifiers.value |= Word{bit_field(word_, first_bit + source, 1)} * modifier_bit;
    }
  }

  Decoder& decoder_;
  ByteView code_;
  Word word_;
};

}  // namespace

std::optional<Instruction> decode_as_card(Decoder& decoder, ByteView code) {
  const auto instruction = decoder.decode(code);
  // A prefix is decoded alone if LLVM refuses the whole.
  const bool hides_bits =
      instruction && (instruction->has(Flag::hides_op_sel) || instruction->has(Flag::is_prefix));
  if ((instruction && !hides_bits) || code.size() < sizeof(Word)) return instruction;
  using Fields = std::initializer_list<Retrier::RegisterField>;
  Retrier retrier(decoder, code);
  if (!instruction && decoder.processor().has_global_scratch()) {
    if (auto with_base = retrier.with_whole_scratch_base()) return with_base;
  }
  const auto first = load<std::uint32_t>(code.data());
  switch (encoding_of(first, decoder.processor())) {
    case Format::ds:
      return retrier.without_registers(
          Fields{{Field::data0, 40}, {Field::data1, 48}, {Field::vdst, 56}});
    case Format::vopd:
      return retrier.without_registers(Fields{{Field::src1, 9}, {Field::y_src1, 41}});
    case Format::vop3: return retrier.as_vop3(decoder.processor().is_rdna());
    case Format::vop3p: return retrier.as_vop3p();
    case Format::tensor: return retrier.as_tensor();
    case Format::scales: return retrier.as_scales();
    default: return instruction;
  }
}

}  // namespace wavekiln::isa
