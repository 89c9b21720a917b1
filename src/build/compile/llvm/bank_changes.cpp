// On gfx1250, a change of VGPR banks that would follow a barrier is moved above it, and by mistake
// above the instruction before that too (llvm-project pull request 176206). It is not moved at all
// if something else follows the barrier, even something that makes no code.
#include "build/compile/llvm/bank_changes.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

namespace wavekiln {
namespace {

class PadBarriers : public llvm::MachineFunctionPass {
 public:
  PadBarriers() : MachineFunctionPass(identity) {}

  [[nodiscard]] llvm::StringRef getPassName() const override { return "Pad barriers"; }

  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    if (!function.getSubtarget().getCPU().starts_with("gfx125")) return false;
    const llvm::TargetInstrInfo& opcodes = *function.getSubtarget().getInstrInfo();
    for (llvm::MachineBasicBlock& block : function) {
      for (llvm::MachineInstr& instruction : block) {
        if (!opcodes.getName(instruction.getOpcode()).starts_with("S_BARRIER")) continue;
        BuildMI(block, std::next(instruction.getIterator()), instruction.getDebugLoc(),
                opcodes.get(llvm::TargetOpcode::KILL));
      }
    }
    return true;
  }

 private:
  static inline char identity = 0;
};

}  // namespace

// The search for hazards is the last pass before the faulty one that has a public name.
void keep_bank_changes_below_barriers() {
  static const llvm::RegisterTargetPassConfigCallback registration(
      [](llvm::TargetMachine& machine, llvm::PassManagerBase&, llvm::TargetPassConfig* passes) {
        if (machine.getTargetTriple().isAMDGCN())
          passes->insertPass(&llvm::PostRAHazardRecognizerID, new PadBarriers);
      });
}

}  // namespace wavekiln
