// LLVM knows the roles of operands as an enum in a private header that is not packaged, and whose
// numbers change between releases. The function that returns them is in the static archives,
// though. So the numbers are learnt from a few opcodes whose layouts are known, and then applied to
// all.
#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>

#include <map>
#include <vector>

#include "encodings.h"

namespace llvm::AMDGPU {
enum class OpName : std::uint8_t;
OpName getOperandIdxName(std::uint16_t opcode, std::int16_t index);  // NOLINT(readability-*)
}  // namespace llvm::AMDGPU

namespace wavekiln::isa {
namespace {

using llvm::StringRef;
using llvm::AMDGPU::getOperandIdxName;
using llvm::AMDGPU::OpName;
using Layout = std::vector<Field>;
using enum Field;

// Stands for LLVM's op_sel, whose bits are also in the source modifiers.
constexpr Field op_sel = count;

std::map<StringRef, Layout> known_layouts() {
  return {
      {"V_FMA_F16_gfx9_gfx9",
       {vdst, src0_modifiers, src0, src1_modifiers, src1, src2_modifiers, src2, clamp, omod,
        op_sel}},
      {"V_MOV_B32_dpp_vi", {vdst, none, src0, dpp_ctrl, row_mask, bank_mask, bound_ctrl}},
      {"V_ADD_U32_sdwa_gfx9",
       {vdst, src0_modifiers, src0, src1_modifiers, src1, clamp, dst_sel, dst_unused, src0_sel,
        src1_sel}},
      {"V_MADAK_F32_vi", {vdst, src0, src1, imm}},
      {"S_MOVK_I32_vi", {sdst, simm16}},
      {"S_STORE_DWORD_IMM_vi", {sdata, sbase, offset, cpol}},
      {"GLOBAL_STORE_DWORD_SADDR_vi", {vaddr, vdata, saddr, offset, cpol}},
      {"BUFFER_STORE_DWORD_OFFEN_vi", {vdata, vaddr, srsrc, soffset, offset, cpol, none}},
      {"DS_WRITE2_B32_vi", {addr, data0, data1, offset0, offset1, gds}},
      {"TBUFFER_LOAD_FORMAT_X_OFFEN_vi",
       {vdata, vaddr, srsrc, soffset, offset, format, cpol, none}},
      {"IMAGE_SAMPLE_V4_V1",
       {vdata, vaddr, srsrc, ssamp, dmask, unorm, cpol, r128, tfe, lwe, da, d16}},
      {"IMAGE_SAMPLE_C_D_CL_O_V4_V12_nsa_gfx10",
       {vdata, vaddr, vaddr, vaddr, vaddr, vaddr, vaddr, vaddr, vaddr, vaddr, vaddr, vaddr,
        vaddr, srsrc, ssamp, dmask, dim,   unorm, cpol,  r128,  a16,   tfe,   lwe,   d16}},
      {"IMAGE_SAMPLE_V4_V2_gfx12",
       {vdata, vaddr, vaddr, srsrc, ssamp, dmask, dim, unorm, cpol, r128, a16, tfe, lwe, d16}},
      {"V_CVT_F32_FP8_e64_dpp8_gfx12", {vdst, none, src0, byte_sel, dpp8, fi}},
      {"V_BITOP3_B32_gfx9", {vdst, src0, src1, src2, bitop3}},
      {"V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11", {vdst, y_vdst, src0, src1, imm, y_src0, y_src1, imm}},
      {"V_DUAL_FMA_F32_e64_X_FMA_F32_e64_e96_gfx1250",
       {vdst, y_vdst, src0_modifiers, src0, src1_modifiers, src1, src2_modifiers, src2,
        y_src0_modifiers, y_src0, y_src1_modifiers, y_src1, y_src2_modifiers, y_src2}},
      {"V_CVT_SCALE_PK8_F32_FP8_e64_gfx1250", {vdst, src0, src1, scale_sel}},
      {"V_WMMA_SCALE_F32_16X16X128_F8F6F4_f8_f8_w32_gfx1250",
       {vdst, src0, src1, src2_modifiers, src2, scale_src0, scale_src1, matrix_a_fmt, matrix_b_fmt,
        matrix_a_scale, matrix_b_scale, matrix_a_scale_fmt, matrix_b_scale_fmt, none, none, none,
        none}},
      {"V_SWMMAC_F32_16X16X128_FP8_FP8_w32_twoaddr_gfx1250",
       {vdst, src0, src1, none, src2, index_key, none, none}},
      {"V_SMFMAC_F32_32X32X16_F16_gfx940", {vdst, src0, src1, idx, cbsz, abid, src2}},
      {"V_MFMA_SCALE_F32_16X16X128_F8F6F4_f8_f8_gfx940_acd",
       {vdst, src0, src1, src2, cbsz, blgp, scale_src0, scale_src1, src0_modifiers,
        src1_modifiers}},
      {"V_SWMMAC_F32_16X16X32_FP8_FP8_w32_twoaddr_gfx12",
       {vdst, src0, src1, none, src2, index_key}},
      {"V_SWMMAC_F32_16X16X32_FP8_FP8_w64_twoaddr_gfx12",
       {vdst, src0, src1, none, src2, index_key}},
  };
}

std::map<OpName, Field> learn_fields(const llvm::MCInstrInfo& instructions) {
  std::map<OpName, Field> fields;
  auto layouts = known_layouts();
  for (unsigned opcode = 0; opcode < instructions.getNumOpcodes(); ++opcode) {
    const auto known = layouts.find(instructions.getName(opcode));
    if (known == layouts.end()) continue;
    bool agrees = known->second.size() == instructions.get(opcode).getNumOperands();
    for (const auto [index, field] : llvm::enumerate(known->second)) {
      const OpName name = getOperandIdxName(opcode, static_cast<std::int16_t>(index));
      agrees = agrees && fields.emplace(name, field).first->second == field;
    }
    if (agrees) layouts.erase(known);
  }
  if (!layouts.empty()) {
    llvm::reportFatalUsageError("this LLVM has changed or dropped " + layouts.begin()->first);
  }
  return fields;
}

Layout layout_of(const llvm::MCInstrDesc& description, StringRef name,
                 const std::map<OpName, Field>& fields) {
  Layout layout;
  for (unsigned index = 0; index < description.getNumOperands(); ++index) {
    const auto found =
        fields.find(getOperandIdxName(description.getOpcode(), static_cast<std::int16_t>(index)));
    layout.push_back(found != fields.end() ? found->second : none);
  }
  if (name.starts_with("TENSOR_") && name.contains("_LDS")) {
    constexpr std::array descriptors{group0, group1, group2, group3};
    std::copy_n(descriptors.begin(), name.contains("_D2") ? 2 : 4, layout.begin());
  }
  // The one-source scalar instructions are the only ones whose operands LLVM leaves unnamed.
  if (name.starts_with("S_") && llvm::all_of(layout, [](Field field) { return field == none; })) {
    // s_movreld names its destination without defining it.
    const unsigned results = layout.size() > 1 ? 1 : description.getNumDefs();
    if (results > 0) layout[0] = sdst;
    if (results < layout.size()) layout[results] = src0;
  }
  return layout;
}

unsigned traits_of(StringRef name, const Layout& layout) {
  unsigned traits = llvm::is_contained(layout, op_sel) ? has_op_sel : 0;
  if (name.contains("_OFFEN") || name.contains("_BOTHEN")) traits |= has_vgpr_offset;
  if (name.contains("_IDXEN") || name.contains("_BOTHEN")) traits |= has_vgpr_index;
  if (name.contains("_LDS_")) traits |= loads_to_lds;
  if (name.contains("_TFE_")) traits |= has_texture_fail;
  return traits;
}

std::string mnemonic_of(unsigned opcode, const llvm::MCInstPrinter& printer) {
  llvm::MCInst instruction;
  instruction.setOpcode(opcode);
  const auto [text, bits] = printer.getMnemonic(instruction);
  if (text == nullptr || bits == 0) return "";
  StringRef mnemonic =
      StringRef(text).ltrim().take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  for (const StringRef suffix : {"_dpp", "_sdwa", "_e32", "_e64"}) mnemonic.consume_back(suffix);
  return mnemonic.str();
}

// The printer gives only the first mnemonic of a dual-issue instruction. The second is found from
// the opcode's name, V_DUAL_<x>_X_<y>_<processor>, and from how <y> prints where it comes first.
class DualNames {
 public:
  DualNames(const llvm::MCInstrInfo& instructions, const llvm::MCInstPrinter& printer) {
    for (unsigned opcode = 0; opcode < instructions.getNumOpcodes(); ++opcode) {
      StringRef name = instructions.getName(opcode);
      if (instructions.get(opcode).isPseudo() || !name.consume_front("V_DUAL_")) continue;
      printed_[{name.split("_X_").first, name.rsplit('_').second}] = mnemonic_of(opcode, printer);
    }
  }

  [[nodiscard]] std::string second_of(StringRef name) const {
    if (!name.starts_with("V_DUAL_")) return "";
    auto parts = name.split("_X_").second.rsplit('_');
    parts.first.consume_back("_e96");
    const auto found = printed_.find(parts);
    return found != printed_.end() ? found->second
                                   : "v_dual_" + parts.first.split("_e").first.lower();
  }

 private:
  std::map<std::pair<StringRef, StringRef>, std::string> printed_;
};

bool writes_mask(const llvm::MCInstrDesc& description, const Layout& layout,
                 const llvm::MCRegisterInfo& registers) {
  return llvm::is_contained(layout, sdst) ||
         llvm::any_of(description.implicit_defs(), [&](llvm::MCPhysReg reg) {
           return StringRef(registers.getName(reg)).starts_with("VCC");
         });
}

}  // namespace

std::vector<Encoding> all_encodings() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  const llvm::Triple triple("amdgcn-amd-amdhsa");
  std::string unused;
  const llvm::Target& target = *llvm::TargetRegistry::lookupTarget(triple, unused);
  const std::unique_ptr<llvm::MCInstrInfo> instructions(target.createMCInstrInfo());
  const std::unique_ptr<llvm::MCRegisterInfo> registers(target.createMCRegInfo(triple));
  const std::unique_ptr<llvm::MCAsmInfo> syntax(target.createMCAsmInfo(*registers, triple, {}));
  const std::unique_ptr<llvm::MCInstPrinter> printer(
      target.createMCInstPrinter(triple, 0, *syntax, *instructions, *registers));

  const auto fields = learn_fields(*instructions);
  const DualNames duals(*instructions, *printer);
  std::vector<Encoding> all(instructions->getNumOpcodes());
  for (auto [opcode, encoding] : llvm::enumerate(all)) {
    const llvm::MCInstrDesc& description = instructions->get(opcode);
    if (description.isPseudo()) continue;
    const StringRef name = instructions->getName(opcode);
    const Layout layout = layout_of(description, name, fields);
    encoding = {mnemonic_of(opcode, *printer), duals.second_of(name), layout,
                traits_of(name, layout), writes_mask(description, layout, *registers)};
    llvm::replace(encoding.layout, op_sel, none);
  }
  return all;
}

}  // namespace wavekiln::isa
