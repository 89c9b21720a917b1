// Lists the opcodes that LLVM decodes for a processor, and whether the emulator implements each.
// A line is "yes" or "no", a tab, and an example.
//
// LLVM does not say which processor has which opcode. So an example of each is encoded, and kept if
// the processor's decoder takes it.
//
// It fails if the micro-ops of an example break the verifier's rules, or name other registers than
// LLVM does.
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCFixup.h>

#include <map>

#include "emu/interpreter/control_flow.h"
#include "emu/ir/verifier.h"
#include "emu/ops/ops.h"
#include "isa/machine_code.h"
#include "operands.h"

namespace wavekiln {
namespace {

// Some opcodes only mean something with one of these as their immediate operands.
constexpr std::int64_t immediates[] = {0, 1, -1, 131};
// What stands for src0 in a DPP8 encoding. LLVM has it as the last operand.
constexpr std::int64_t dpp8_marker = 0xe9;
constexpr unsigned first_vgpr_encoding = 1 << 10;

llvm::MCInst example_of(unsigned opcode, std::int64_t immediate, const isa::MachineCode& mc) {
  llvm::MCInst example;
  example.setOpcode(opcode);
  unsigned next_vgpr = 0;  // So that operands can be told apart.
  const unsigned hardware_mode = mc.subtarget->getHwMode(llvm::MCSubtargetInfo::HwMode_RegInfo);
  for (const llvm::MCOperandInfo& operand : mc.instructions->get(opcode).operands()) {
    const int class_number = mc.instructions->getOpRegClassID(operand, hardware_mode);
    if (class_number < 0) {
      example.addOperand(llvm::MCOperand::createImm(immediate));
      continue;
    }
    const llvm::MCRegisterClass& choices = mc.registers->getRegClass(class_number);
    const auto* vgpr = llvm::find_if(choices, [&](llvm::MCRegister choice) {
      return mc.registers->getEncodingValue(choice) == first_vgpr_encoding + next_vgpr;
    });
    next_vgpr = (next_vgpr + 16) % 128;
    example.addOperand(
        llvm::MCOperand::createReg(vgpr != choices.end() ? *vgpr : *choices.begin()));
  }
  if (mc.instructions->getName(opcode).contains("dpp8") && example.size() > 0)
    example.end()[-1] = llvm::MCOperand::createImm(dpp8_marker);
  return example;
}

bool has_found_mistake = false;

void check(emu::Block& block, isa::Decoder& decoder, const isa::Instruction& instruction) {
  std::vector<emu::MicroOp>& ops = block.instructions.front().ops;
  std::string mistake = disagreement(ops, instruction, isa::effects_of_last(decoder, instruction));
  if (ops.empty() || !ops.back().ends_block()) ops.push_back(emu::applying(emu::jump));
  if (const auto violation = emu::verify(block)) mistake = violation->rule;
  if (mistake.empty()) return;
  llvm::errs() << decoder.print_last() << ": " << mistake << '\n';
  has_found_mistake = true;
}

bool is_implemented(const isa::Instruction& instruction, isa::Decoder& decoder,
                    const emu::KernelTraits& kernel) {
  try {
    emu::Block block{kernel};
    emu::lower(emu::Emitter(block, block.instructions.emplace_back(), instruction));
    check(block, decoder, instruction);
    return true;
  } catch (const emu::Fault& fault) {
    // Any other fault is in the example's operands, or is what the instruction does.
    return fault.status != Status::not_supported;
  }
}

void list_opcodes(const Processor& processor, bool is_wave32) {
  isa::Decoder decoder(processor, isa::exact_features(processor, is_wave32));
  isa::MachineCode& mc = decoder.machine_code();
  const std::unique_ptr<llvm::MCCodeEmitter> encoder(
      isa::amdgpu().createMCCodeEmitter(*mc.instructions, mc.context));
  const emu::KernelTraits kernel{
      .processor = &processor, .registers = {256, 256}, .is_wave32 = is_wave32};

  std::map<unsigned, std::pair<bool, std::string>> found;
  for (const std::int64_t immediate : immediates) {
    for (unsigned opcode = 0; opcode < mc.instructions->getNumOpcodes(); ++opcode) {
      const auto known = found.find(opcode);
      const bool is_wanted = immediate == 0 || (known != found.end() && !known->second.first);
      if (!is_wanted || mc.instructions->get(opcode).isPseudo()) continue;
      llvm::SmallString<isa::MachineCode::window_bytes> bytes;
      llvm::SmallVector<llvm::MCFixup> fixups;
      encoder->encodeInstruction(example_of(opcode, immediate, mc), bytes, fixups, *mc.subtarget);
      bytes.resize(isa::MachineCode::window_bytes);
      const auto instruction = decoder.decode(as_bytes(std::string_view(bytes.str())));
      if (!instruction || (immediate != 0 && mc.last.getOpcode() != opcode)) continue;
      const auto [entry, is_new] = found.try_emplace(mc.last.getOpcode());
      if (is_new) entry->second.second = decoder.print_last();
      entry->second.first |= is_implemented(*instruction, decoder, kernel);
    }
  }
  for (const auto& [opcode, entry] : found)
    llvm::outs() << (entry.first ? "yes\t" : "no\t") << entry.second << '\n';
}

}  // namespace
}  // namespace wavekiln

int main(int argc, char** argv) {
  const wavekiln::Processor* processor = argc == 2 ? wavekiln::find_processor(argv[1]) : nullptr;
  if (processor == nullptr || !processor->is_emulated())
    llvm::reportFatalUsageError("usage: wavekiln-isa-coverage EMULATED-PROCESSOR");
  wavekiln::list_opcodes(*processor, processor->has_wave32);
  return wavekiln::has_found_mistake ? 1 : 0;
}
