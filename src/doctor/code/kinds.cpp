#include "doctor/code/kinds.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace wavekiln::code {
namespace {

using namespace isa;
using llvm::StringRef;

bool starts_with_any(StringRef name, std::initializer_list<StringRef> prefixes) {
  return std::ranges::any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

constexpr Kinds when(bool condition, Kinds kinds) { return condition ? kinds : 0; }

struct Shape {
  unsigned rows = 0;
  unsigned depth = 0;
};

// As in v_mfma_f32_32x32x8_f16.
Shape shape_of(StringRef mnemonic) {
  auto [before, after] = mnemonic.split('x');
  Shape shape;
  before.rsplit('_').second.getAsInteger(10, shape.rows);
  after = after.split('x').second;
  after.consumeInteger(10, shape.depth);
  return shape;
}

Kinds mfma_kind(StringRef mnemonic, const Processor& processor) {
  const bool is_small = shape_of(mnemonic).rows == 4;
  if (mnemonic.ends_with("f64")) return is_small ? kind::small_dgemm : kind::large_dgemm;
  if (is_cdna3_or_later(processor) && mnemonic.ends_with("_f32"))
    return is_small ? kind::short_sgemm : kind::long_sgemm;
  return is_small ? kind::short_xdl : kind::long_xdl;
}

Kinds pipeline_of(StringRef name, const Processor& processor) {
  if (starts_with_any(name, {"mfma_", "smfmac_"}) && !name.contains("ld_scale"))
    return mfma_kind(name, processor);
  if (starts_with_any(name, {"wmma_", "swmmac_"})) return kind::wmma;
  if (starts_with_any(name, {"exp_", "log_", "rcp_", "rsq_", "sqrt_", "sin_", "cos_"}))
    return kind::transcendental;
  if (name.starts_with("dot")) return kind::dot;
  if (name.starts_with("accvgpr_read")) return kind::agpr_read;
  if (name.starts_with("accvgpr_write")) return kind::agpr_write;
  return name == "nop" ? kind::vector_nop : kind::plain_valu;
}

bool writes_part(const Instruction& instruction, StringRef name) {
  constexpr unsigned whole_dword = 6;
  if (instruction.has(Field::dst_sel)) return instruction.bits(Field::dst_sel) != whole_dword;
  // In a packed instruction, the same bit picks a half of the first source.
  if (!instruction.has(has_op_sel) || starts_with_any(name, {"pk_", "dot", "mfma_"}) ||
      name.contains("_mix")) {
    return false;
  }
  return (instruction.bits(Field::src0_modifiers) & modifier::dst_op_sel) != 0 ||
         (name.starts_with("cvt_sr_") &&
          (instruction.bits(Field::src2_modifiers) & modifier::op_sel) != 0);
}

bool reads_zero_flag(const Instruction& instruction) {
  return std::ranges::any_of(source_fields, [&](Field field) {
    const Operand& source = instruction[field];
    return source.kind == Operand::Kind::scalar &&
           (source.value == reg::vccz || source.value == reg::execz);
  });
}

bool has(const RegisterList& list, unsigned number) {
  const Registers one{static_cast<std::uint16_t>(number), 1};
  return std::ranges::any_of(list, [&](const Registers& named) { return named.overlaps(one); });
}

Kinds valu_kinds(const Instruction& instruction, StringRef name, const Effects& effects,
                 const Processor& processor) {
  return pipeline_of(name, processor) |
         when(!std::ranges::all_of(effects.writes, &Registers::is_vector), kind::valu_sgpr_write) |
         when(has(effects.writes, reg::exec), kind::valu_exec_write | kind::exec_write) |
         when(writes_part(instruction, name), kind::partial_write) |
         when(instruction.has(Field::dpp_ctrl), kind::dpp) |
         when(starts_with_any(name, {"readlane", "readfirstlane"}), kind::lane_read) |
         when(name.starts_with("writelane"), kind::lane_write) |
         when(name.starts_with("permlane"), kind::permlane) |
         when(name.starts_with("div_fmas"), kind::div_fmas) |
         when(name == "fma_f64" || name == "fmac_f64", kind::fma_f64) |
         when(reads_zero_flag(instruction), kind::zero_flag_read) |
         when(starts_with_any(name, {"addc_", "subb"}), kind::carry_in) |
         when(name.starts_with("cndmask"), kind::cndmask) |
         when(name.starts_with("interp"), kind::m0_address);
}

Kinds scalar_kinds(const Instruction& instruction, StringRef name, const Effects& effects) {
  const bool drains = (name == "waitcnt_depctr" || name == "wait_alu") &&
                      bit_field(instruction.bits(Field::simm16), 12, 4) == 0;
  return when(name == "nop", kind::nop) |
         when(name == "barrier" || name.starts_with("barrier_signal"), kind::barrier) |
         when(drains, kind::valu_drain) | when(name.starts_with("setreg"), kind::setreg) |
         when(name.starts_with("getreg"), kind::getreg) |
         when(name == "denorm_mode", kind::denorm_mode) |
         when(name.starts_with("getpc"), kind::get_pc) |
         when(name.starts_with("movrel"), kind::m0_address) |
         when(starts_with_any(name, {"sendmsg", "ttracedata"}), kind::m0_message) |
         when(instruction.has(Field::sbase), kind::smem) |
         when(has(effects.writes, reg::exec), kind::exec_write) |
         when(has(effects.writes, reg::m0) && !instruction.has(Field::sbase), kind::salu_m0_write);
}

Kinds lds_kinds(const Instruction& instruction, StringRef name) {
  return kind::lds | when(starts_with_any(name, {"read", "load"}), kind::lds_read) |
         when(instruction.bits(Field::gds) != 0 || name.starts_with("gws"), kind::m0_message) |
         when(name.contains("addtid"), kind::m0_address);
}

Kinds vmem_kinds(const Instruction& instruction, StringRef name, const Effects& effects) {
  const StringRef mnemonic = instruction.mnemonic;
  const bool has_wide_data = std::ranges::any_of(effects.reads, [](const Registers& read) {
    return read.field == Field::vdata && read.count > 2;
  });
  // An offset in an SGPR takes one of the cycles by which the data is late.
  const bool has_sgpr_offset = instruction[Field::soffset].kind == Operand::Kind::scalar;
  return kind::vmem | when(mnemonic.starts_with("flat"), kind::flat) |
         when(has_wide_data && !mnemonic.starts_with("image"),
              has_sgpr_offset ? kind::wide_offset_store : kind::wide_store) |
         when(name.starts_with("atomic_f"), kind::float_atomic) |
         when(instruction.has(loads_to_lds), kind::m0_address);
}

}  // namespace

Kinds kinds_of(const Instruction& instruction, const Effects& effects,
               const std::optional<Operation>& operation, const Processor& processor) {
  const auto [unit, name] = StringRef(instruction.mnemonic).split('_');
  if (unit == "v") return valu_kinds(instruction, name, effects, processor);
  if (unit == "s") return scalar_kinds(instruction, name, effects);
  if (unit == "ds") return lds_kinds(instruction, name);
  return operation ? vmem_kinds(instruction, name, effects) : 0;
}

unsigned passes_of(const Instruction& instruction, const Processor& processor) {
  const StringRef mnemonic = instruction.mnemonic;
  const auto [rows, depth] = shape_of(mnemonic);
  // cbsz and blgp give the two inputs' formats, of which the first two have eight bits.
  const bool has_wide_input =
      mnemonic.ends_with("f8f6f4") &&
      std::min(instruction.bits(Field::cbsz), instruction.bits(Field::blgp)) < 2;
  const bool has_old_rate =
      !is_cdna3_or_later(processor) || (depth <= 4 && !mnemonic.ends_with("xf32"));
  return has_old_rate || has_wide_input ? rows / 2 : rows / 4;
}

}  // namespace wavekiln::code
