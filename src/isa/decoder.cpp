#include "isa/decoder.h"

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <algorithm>

#include "support/text.h"
#include "target/target_id.h"

namespace wavekiln::isa {
namespace {

struct OpcodeRow {
  std::uint16_t mnemonic;  // Offset in mnemonic_text.
  std::uint16_t layout;    // Offset in layout_fields.
  std::uint8_t operand_count;
  std::uint8_t traits;
};

#include "opcodes.inc"

constexpr unsigned window_bytes = 32;

// LLVM dereferences a null stream when an instruction asks for a literal that would make it longer
// than the processor allows. So the disassembler is told that anything fits, and the length is
// checked afterwards.
struct AnyLength : llvm::MCAsmInfo {
  AnyLength() { MaxInstLength = window_bytes; }
};

const llvm::Target& amdgpu() {
  static const llvm::Target& target = []() -> const llvm::Target& {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    std::string unused;
    return *llvm::TargetRegistry::lookupTarget(llvm::Triple(amdgpu_triple), unused);
  }();
  return target;
}

// LLVM decodes these reserved values, and then crashes printing them.
bool has_reserved_sdwa_value(const Instruction& instruction) {
  return instruction.bits(Field::dst_sel) > 6 || instruction.bits(Field::src0_sel) > 6 ||
         instruction.bits(Field::src1_sel) > 6 || instruction.bits(Field::dst_unused) > 2;
}

}  // namespace

struct Decoder::Llvm {
  explicit Llvm(const Processor& processor)
      : subtarget(amdgpu().createMCSubtargetInfo(triple, processor.name, "")) {}

  llvm::Triple triple{amdgpu_triple};
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  std::unique_ptr<llvm::MCRegisterInfo> registers{amdgpu().createMCRegInfo(triple)};
  std::unique_ptr<llvm::MCAsmInfo> syntax{amdgpu().createMCAsmInfo(*registers, triple, {})};
  AnyLength any_length;
  llvm::MCContext context{triple, &any_length, registers.get(), subtarget.get()};
  std::unique_ptr<llvm::MCDisassembler> disassembler{
      amdgpu().createMCDisassembler(*subtarget, context)};
  llvm::MCInst last;

  [[nodiscard]] std::optional<Operand> convert(const llvm::MCOperand& operand) const {
    using enum Operand::Kind;
    if (std::int64_t value = 0;
        operand.evaluateAsConstantImm(value) ||
        (operand.isExpr() && operand.getExpr()->evaluateAsAbsolute(value))) {
      return Operand{constant, static_cast<std::uint64_t>(value)};
    }
    if (!operand.isReg()) return std::nullopt;
    // Ten bits of register number, then a bit for each vector file.
    const unsigned encoding = registers->getEncodingValue(operand.getReg());
    constexpr std::array kinds{scalar, vgpr, agpr, agpr};
    return Operand{kinds[bit_field(encoding, 10, 2)], bit_field(encoding, 0, 10)};
  }
};

Decoder::Decoder(const Processor& processor) : llvm_(std::make_unique<Llvm>(processor)) {}
Decoder::~Decoder() = default;

std::optional<Instruction> Decoder::decode(ByteView code) {
  std::array<std::uint8_t, window_bytes> window{};
  std::ranges::copy(as_text(code).substr(0, window_bytes), window.begin());
  llvm::MCInst& decoded = llvm_->last = llvm::MCInst();
  std::uint64_t size = 0;
  if (llvm_->disassembler->getInstruction(decoded, size, window, 0, llvm::nulls()) ==
          llvm::MCDisassembler::Fail ||
      size > code.size() || size > llvm_->syntax->getMaxInstLength(llvm_->subtarget.get())) {
    return std::nullopt;
  }

  const OpcodeRow& row = opcode_rows[decoded.getOpcode()];
  Instruction instruction{.mnemonic = &mnemonic_text[row.mnemonic],
                          .size = static_cast<unsigned>(size),
                          .traits = row.traits};
  // The disassembler leaves out trailing operands that only repeat others.
  const unsigned count = std::min<unsigned>(decoded.getNumOperands(), row.operand_count);
  for (unsigned index = 0; index < count; ++index) {
    const auto operand = llvm_->convert(decoded.getOperand(index));
    if (!operand) return std::nullopt;
    const std::uint8_t field = layout_fields[row.layout + index];
    if (Field{field} != Field::none) instruction.operands[field] = *operand;
  }
  if (has_reserved_sdwa_value(instruction)) return std::nullopt;
  return instruction;
}

std::string Decoder::print(ByteView code) {
  if (!decode(code)) {
    return code.size() < 4 ? "(no code)" : cat(".long ", hex(load<std::uint32_t>(code.data())));
  }
  const std::unique_ptr<llvm::MCInstrInfo> instructions(amdgpu().createMCInstrInfo());
  const std::unique_ptr<llvm::MCInstPrinter> printer(amdgpu().createMCInstPrinter(
      llvm_->triple, 0, *llvm_->syntax, *instructions, *llvm_->registers));
  std::string text;
  llvm::raw_string_ostream stream(text);
  printer->printInst(&llvm_->last, 0, "", *llvm_->subtarget, stream);
  return std::string(trim(text));
}

}  // namespace wavekiln::isa
