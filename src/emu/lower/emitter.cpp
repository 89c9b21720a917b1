#include "emu/lower/emitter.h"

#include <algorithm>

#include "emu/interpreter/handler.h"
#include "emu/memory/aperture.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

using Kind = isa::Operand::Kind;

void test_for_zero(Wave& wave, const Step& step) {
  wave.set<u64>(step.dst, (wave.read<u64>(step.scalar[0]) & wave.lanes()) == 0 ? 1 : 0);
}

std::optional<u64> aperture_register(u64 number) {
  switch (number) {
    case slot::shared_base: return u64{shared_aperture} << 32;
    case slot::shared_limit: return u64{shared_aperture} << 32 | UINT32_MAX;
    case slot::private_base: return u64{private_aperture} << 32;
    case slot::private_limit: return u64{private_aperture} << 32 | UINT32_MAX;
    default: return std::nullopt;
  }
}

}  // namespace

Emitter Emitter::for_part(const isa::Instruction& instruction, Mode mode) const {
  Emitter part(block_, lowered_, instruction);
  part.mode_ = mode;
  part.next_temporary_ = next_temporary_;
  return part;
}

Row Emitter::end_of_file(Field field) const {
  const bool reaches_agprs =
      instruction_[field].kind == Kind::agpr || processor().has_unified_registers();
  return row::first_vgpr + (reaches_agprs ? registers().rows() : registers().vgprs);
}

Row Emitter::vgpr(Field field, unsigned count) const {
  if (!is_vgpr(field)) illegal("an operand has to be a VGPR");
  const u32 first = bits(field);
  const bool is_agpr = instruction_[field].kind == Kind::agpr;
  const Row file = row::first_vgpr + (is_agpr ? registers().vgprs : 0);
  const unsigned granted =
      std::min<unsigned>(end_of_file(field) - file, processor().addressable_vgprs());
  if (first + count > granted) {
    const bool has_offset = !is_agpr && processor().has_unified_registers();
    throw Fault{
        .rule = "register-overflow",
        .what = cat("uses ", is_agpr ? 'a' : 'v', first + count - 1,
                    ", but its descriptor grants only ", granted, is_agpr ? " AGPRs" : " VGPRs"),
        .fix = cat("raise .amdhsa_next_free_vgpr", has_offset ? " and .amdhsa_accum_offset" : "",
                   ", and .vgpr_count in the metadata")};
  }
  return file + first;
}

Place Emitter::sgprs(Field field, unsigned count) const {
  const bool is_scalar = instruction_[field].kind == Kind::scalar;
  if (is_scalar && bits(field) == slot::null) return slots(slot::discard, count);
  if (!is_scalar || bits(field) + count > slot::end_of_file)
    illegal("an operand has to be an SGPR");
  return slots(bits(field), count);
}

Place Emitter::source_sgprs(Field field, unsigned count) const {
  const Place named = sgprs(field, count);
  return named.first == slot::discard ? slots(slot::zero, count) : named;
}

Scalar Emitter::scalar(Field field, ValueType type) {
  const Kind kind = instruction_[field].kind;
  const u64 value = instruction_[field].value;
  if (kind == Kind::absent) return {};
  if (kind == Kind::constant) {
    // LLVM leaves immediates zero-extended; the hardware extends them by the operand's type.
    if (type.is_signed && field == Field::simm16) return constant(i64{from_bits<i16>(value)});
    if (type.is_signed && !type.is_float && value >> 32 == 0 &&
        !instruction_[field].is_wide_literal)
      return constant(i64{from_bits<i32>(value)});
    return constant(value);
  }
  if (kind == Kind::scalar) {
    if (const auto aperture = aperture_register(value)) return constant(*aperture);
    if (value / 2 == slot::scratch_base / 2 && processor().has_global_scratch()) {
      return in_slots(slot::scratch_address + (type.bits == 64 ? 0 : value % 2), type.dwords());
    }
    if (value == slot::scc) return in_slots(slot::scc);
    if (value == slot::vccz || value == slot::execz) {
      const bool is_vcc = value == slot::vccz;
      const u16 result = is_vcc ? slot::vcc_is_zero : slot::exec_is_zero;
      const u16 tested = is_vcc ? slot::vcc : slot::exec;
      emit(plain<test_for_zero>,
           {.dst = slots(result, 2), .scalar = {in_slots(tested, lane_count() / 32)}});
      return in_slots(result, type.dwords());
    }
    if (value >= slot::end_of_file) unsupported("with a graphics register as its operand");
  }
  return in_slots(source_sgprs(field, type.dwords()).first, type.dwords());
}

Row Emitter::temporary(unsigned count) {
  if (next_temporary_ + count > row::first_vgpr) unsupported("with this many modifiers");
  return std::exchange(next_temporary_, next_temporary_ + count);
}

void Emitter::unsupported(std::string_view form) const {
  throw Fault{.status = Status::not_supported,
              .rule = "unsupported-instruction",
              .what = cat("uses ", instruction_.mnemonic, form.empty() ? "" : " ", form,
                          ", which the emulator does not implement"),
              .fix = "avoid the instruction, or run the kernel on a card"};
}

void Emitter::illegal(std::string_view reason) const {
  throw Fault{.rule = "illegal-instruction",
              .what = cat("has an illegal ", instruction_.mnemonic, ": ", reason),
              .fix = "assemble the instruction from text instead of giving its bytes"};
}

}  // namespace wavekiln::emu
