// LLVM's machine-code layer for one processor, with the guards that make it safe on any bytes.
#pragma once

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>

#include "formats/target/target_id.h"
#include "isa/decoder.h"

namespace wavekiln::isa {

const llvm::Target& amdgpu();

Operand operand_for(llvm::MCRegister reg, const llvm::MCRegisterInfo& registers,
                    const Processor& processor);
Field field_of(unsigned opcode, unsigned operand);

struct MachineCode {
  static constexpr unsigned window_bytes = 32;

  // LLVM dereferences a null stream when an instruction asks for a literal that would make it
  // longer than the processor allows. So the disassembler is told that anything fits, and the
  // length is checked afterwards.
  struct AnyLength : llvm::MCAsmInfo {
    AnyLength() { MaxInstLength = window_bytes; }
  };

  MachineCode(const Processor& processor, std::string_view features)
      : subtarget(amdgpu().createMCSubtargetInfo(triple, processor.in_llvm().name, features)) {}

  llvm::Triple triple{amdgpu_triple};
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  bool is_wave32 = subtarget->checkFeatures("+wavefrontsize32");
  std::unique_ptr<llvm::MCRegisterInfo> registers{amdgpu().createMCRegInfo(triple)};
  std::unique_ptr<llvm::MCAsmInfo> syntax{amdgpu().createMCAsmInfo(*registers, triple, {})};
  std::unique_ptr<llvm::MCInstrInfo> instructions{amdgpu().createMCInstrInfo()};
  std::unique_ptr<llvm::MCInstPrinter> printer{
      amdgpu().createMCInstPrinter(triple, 0, *syntax, *instructions, *registers)};
  AnyLength any_length;
  llvm::MCContext context{triple, &any_length, registers.get(), subtarget.get()};
  std::unique_ptr<llvm::MCDisassembler> disassembler{
      amdgpu().createMCDisassembler(*subtarget, context)};
  llvm::MCInst last;  // What Decoder::decode saw.
};

}  // namespace wavekiln::isa
