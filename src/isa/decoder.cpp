#include "isa/decoder.h"

#include <llvm/MC/MCExpr.h>
#include <llvm/Support/TargetSelect.h>

#include <algorithm>

#include "isa/machine_code.h"
#include "support/text.h"

namespace wavekiln::isa {
namespace {

// What LLVM calls an opcode: one form of an instruction, on one generation.
struct Encoding {
  Opcode opcode;
  Opcode y_opcode;
  std::uint16_t mnemonic;  // Offset in mnemonic_text.
  std::uint16_t layout;    // Offset in layout_fields.
  std::uint8_t operand_count;
  std::uint8_t traits;
};

#include "isa/encodings.inc"

// LLVM decodes these reserved values, and then crashes printing them.
bool has_reserved_sdwa_value(const Instruction& instruction) {
  return instruction.bits(Field::dst_sel) > 6 || instruction.bits(Field::src0_sel) > 6 ||
         instruction.bits(Field::src1_sel) > 6 || instruction.bits(Field::dst_unused) > 2;
}

// The scalar instructions that name a barrier take no literal, and LLVM crashes on one.
bool has_literal_barrier(std::uint32_t word, const Processor& processor) {
  const unsigned opcode = bit_field(word, 8, 8);
  return processor.has_split_barriers() && (word & 0xff80'00ff) == 0xbe80'00ff &&
         ((opcode >= 0x4e && opcode <= 0x52) || opcode == 0x57);
}

std::optional<Operand> convert(const llvm::MCOperand& operand,
                               const llvm::MCRegisterInfo& registers, const Processor& processor) {
  if (std::int64_t value = 0; operand.evaluateAsConstantImm(value) ||
                              (operand.isExpr() && operand.getExpr()->evaluateAsAbsolute(value))) {
    return Operand{Operand::Kind::constant, static_cast<std::uint64_t>(value)};
  }
  if (!operand.isReg()) return std::nullopt;
  return operand_for(operand.getReg(), registers, processor);
}

// LLVM gives only a constant's value, but a literal is what the instruction ends with.
void mark_literals(Instruction& instruction, ByteView code, const Processor& processor) {
  if (instruction.size < (instruction.is_dual() ? 12 : 8)) return;
  const auto last = load<std::uint32_t>(&code[instruction.size - 4]);
  const auto last_two = load<std::uint64_t>(&code[instruction.size - 8]);
  const bool may_be_wide = processor.has_64_bit_literals() && instruction.size == 12;
  for (const Field field : {Field::src0, Field::src1, Field::src2, Field::y_src0}) {
    Operand& operand = instruction[field];
    if (operand.kind != Operand::Kind::constant) continue;
    operand.is_wide_literal = may_be_wide && operand.value == last_two;
    operand.is_literal = operand.value == last || operand.is_wide_literal;
  }
}

void add_addresses(Instruction& instruction, llvm::MCRegister reg,
                   const llvm::MCRegisterInfo& registers) {
  // LLVM's unit is 16 bits.
  const auto count = static_cast<unsigned>(llvm::range_size(registers.regunits(reg))) / 2;
  for (unsigned index = 0;
       index < count && instruction.address_count < instruction.addresses.size(); ++index)
    instruction.addresses[instruction.address_count++] = instruction.bits(Field::vaddr) + index;
}

// LLVM 22 reads the constant of v_fmaak_f32 and its kin as the code of an inline one if it is
// between 128 and 248, so that 0xf2 comes out as 1.0.
bool ends_in_constant(const Instruction& instruction) {
  return instruction.has(Flag::ends_in_constant) ||
         info_of(instruction.y_opcode).has(Flag::ends_in_constant);
}

}  // namespace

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

Operand operand_for(llvm::MCRegister reg, const llvm::MCRegisterInfo& registers,
                    const Processor& processor) {
  using enum Operand::Kind;
  // Ten bits of register number, then a bit for each vector file, and one for the high half.
  const unsigned encoding = registers.getEncodingValue(reg);
  constexpr std::array kinds{scalar, vgpr, agpr, agpr};
  Operand named{kinds[bit_field(encoding, 10, 2)], bit_field(encoding, 0, 10),
                bit_field(encoding, 12, 1) != 0};
  if (processor.swaps_m0_and_null() && named.kind == scalar && (named.value | 1) == reg::null)
    named.value ^= 1;
  return named;
}

Field field_of(unsigned opcode, unsigned operand) {
  const Encoding& row = encodings[opcode];
  return operand < row.operand_count ? Field{layout_fields[row.layout + operand]} : Field::none;
}

std::string exact_features(const Processor& processor, bool is_wave32) {
  return cat(TargetId{&processor}.llvm_features(!is_wave32),
             processor.has_true16() ? ",+real-true16" : "");
}

Decoder::Decoder(const Processor& processor, std::string_view features)
    : processor_(processor), llvm_(std::make_unique<MachineCode>(processor, features)) {}
Decoder::~Decoder() = default;

std::optional<Instruction> Decoder::decode(ByteView code) {
  std::array<std::uint8_t, MachineCode::window_bytes> window{};
  std::ranges::copy(as_text(code).substr(0, window.size()), window.begin());
  if (has_literal_barrier(load<std::uint32_t>(window.data()), processor_)) return std::nullopt;
  llvm::MCInst& decoded = llvm_->last = llvm::MCInst();
  std::uint64_t size = 0;
  if (llvm_->disassembler->getInstruction(decoded, size, window, 0, llvm::nulls()) ==
          llvm::MCDisassembler::Fail ||
      size > code.size() || size > llvm_->syntax->getMaxInstLength(llvm_->subtarget.get())) {
    return std::nullopt;
  }

  const Encoding& row = encodings[decoded.getOpcode()];
  Instruction instruction{.opcode = row.opcode,
                          .y_opcode = row.y_opcode,
                          .mnemonic = &mnemonic_text[row.mnemonic],
                          .size = static_cast<unsigned>(size),
                          .traits = row.traits};
  // The disassembler leaves out trailing operands that only repeat others.
  const unsigned count = std::min<unsigned>(decoded.getNumOperands(), row.operand_count);
  for (unsigned index = 0; index < count; ++index) {
    const std::uint8_t field = layout_fields[row.layout + index];
    if (Field{field} == Field::imm && ends_in_constant(instruction))
      decoded.getOperand(index) = llvm::MCOperand::createImm(load<std::uint32_t>(&code[size - 4]));
    const auto operand = convert(decoded.getOperand(index), *llvm_->registers, processor_);
    if (!operand) return std::nullopt;
    if (Field{field} != Field::none) instruction.operands[field] = *operand;
    if (Field{field} == Field::vaddr && instruction.info().space == Space::image)
      add_addresses(instruction, decoded.getOperand(index).getReg(), *llvm_->registers);
  }
  mark_literals(instruction, code, processor_);
  if (has_reserved_sdwa_value(instruction)) return std::nullopt;
  return instruction;
}

std::string Decoder::print(ByteView code) {
  if (!decode(code)) {
    return code.size() < 4 ? "(no code)" : cat(".long ", hex(load<std::uint32_t>(code.data())));
  }
  return print_last();
}

std::string Decoder::print_last() {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm_->printer->printInst(&llvm_->last, 0, "", *llvm_->subtarget, stream);
  return std::string(trim(text));
}

}  // namespace wavekiln::isa
