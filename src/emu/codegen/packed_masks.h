// In a region, a mask has a bit for each lane of the wave, and a row only the group's lanes. So a
// comparison's bits are spread out, combined with other masks, and packed again to choose lanes.
// This pass combines the packed bits instead, which takes both moves off the way to a branch.
#pragma once

#include <llvm/IR/PassManager.h>

namespace wavekiln::emu::jit {

struct KeepMasksPacked : llvm::PassInfoMixin<KeepMasksPacked> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

}  // namespace wavekiln::emu::jit
