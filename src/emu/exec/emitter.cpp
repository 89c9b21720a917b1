#include "emu/exec/emitter.h"

#include <algorithm>

#include "emu/memory/aperture.h"
#include "emu/observer.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

using Kind = isa::Operand::Kind;

using Call = std::function<void(Wave&)>;

void make_call(Wave& wave, const Step& step) { step.kept<Call>()(wave); }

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

Row Emitter::vgpr(Field field, unsigned count) const {
  const Row first = source_vgpr(field, count);
  translation_.use.changed |= vgprs_in(first, count);
  return first;
}

Row Emitter::source_vgpr(Field field, unsigned count) const {
  const Row first = row_of(field, count);
  translation_.use.named |= vgprs_in(first, count);
  return first;
}

void Emitter::use_all_vgprs() const { translation_.use = {~VgprSet{0}, ~VgprSet{0}}; }

Row Emitter::end_of_file(Field field) const {
  const bool reaches_agprs =
      instruction_[field].kind == Kind::agpr || processor().has_unified_registers();
  return row::first_vgpr + (reaches_agprs ? registers().rows() : registers().vgprs);
}

Row Emitter::row_of(Field field, unsigned count) const {
  if (!is_vgpr(field)) illegal("an operand has to be a VGPR");
  const u32 first = bits(field);
  const bool is_agpr = instruction_[field].kind == Kind::agpr;
  const Row file = row::first_vgpr + (is_agpr ? registers().vgprs : 0);
  const unsigned granted = std::min<unsigned>(end_of_file(field) - file, 256);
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

u16 Emitter::sgpr(Field field, unsigned count) const {
  const bool is_scalar = instruction_[field].kind == Kind::scalar;
  if (is_scalar && bits(field) == slot::null) return slot::discard;
  if (!is_scalar || bits(field) + count > slot::end_of_file)
    illegal("an operand has to be an SGPR");
  return bits(field);
}

u16 Emitter::source_sgpr(Field field, unsigned count) const {
  const u16 named = sgpr(field, count);
  return named == slot::discard ? slot::zero : named;
}

Scalar Emitter::scalar(Field field, ValueType type) {
  const Kind kind = instruction_[field].kind;
  const u64 value = instruction_[field].value;
  if (kind == Kind::absent) return {};
  if (kind == Kind::constant) {
    // LLVM leaves immediates zero-extended; the hardware extends them by the operand's type.
    if (type.is_signed && field == Field::simm16) return {bits_of(i64{from_bits<i16>(value)})};
    if (type.is_signed && !type.is_float && value >> 32 == 0)
      return {bits_of(i64{from_bits<i32>(value)})};
    return {value};
  }
  if (kind == Kind::scalar) {
    if (const auto aperture = aperture_register(value)) return {*aperture};
    if (value == slot::scc) return {.slot = slot::scc};
    if (value == slot::vccz || value == slot::execz) {
      const bool is_vcc = value == slot::vccz;
      const u16 result = is_vcc ? slot::vcc_is_zero : slot::exec_is_zero;
      const u16 tested = is_vcc ? slot::vcc : slot::exec;
      emit(plain<test_for_zero>, {.scalar = {{{.slot = tested}}}, .dst = result});
      return {.slot = result};
    }
    if (value >= slot::end_of_file) unsupported("with a graphics register as its operand");
  }
  return {.slot = source_sgpr(field, type.dwords())};
}

Row Emitter::temporary(unsigned count) {
  if (next_temporary_ + count > row::first_vgpr) unsupported("with this many modifiers");
  return std::exchange(next_temporary_, next_temporary_ + count);
}

Step Emitter::completed(Handler handler, Step step) const {
  step.run = handler;
  step.address = address_;
  step.region_hint = address_ / 8 % remembered_region_count;
  return step;
}

void Emitter::emit(Handler handler, Step step) {
  translation_.steps.push_back(completed(handler, step));
}

Step Emitter::locator(Handler handler, const Step& step) {
  const Step whole = completed(handler, step);
  return is_observed() ? settings_.observer->watch_locator(*this, whole) : whole;
}

void Emitter::emit_locator(Handler handler, const Step& step) {
  translation_.steps.push_back(locator(handler, step));
}

std::optional<Step> Emitter::take_last_if(std::initializer_list<Handlers> any_of) {
  const Step last = translation_.steps.back();
  const auto is_it = [&](const Handlers& one) { return for_host(one, simd()) == last.run; };
  if (std::ranges::none_of(any_of, is_it)) return std::nullopt;
  translation_.steps.pop_back();
  return last;
}

void Emitter::emit_call(Call call) {
  emit(plain<make_call>, {.scalar = {{{}, keep(std::move(call))}}});
}

void Emitter::emit_part(const Lowering& lowering, const isa::Instruction& instruction, Mode mode) {
  Emitter part(settings_, mode, address_, instruction, translation_);
  part.next_temporary_ = next_temporary_;
  part.is_part_ = true;
  lowering(part);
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
