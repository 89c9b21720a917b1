// Each segment takes its 64-bit values out of two rows, and leaves them there again. When the rows
// are in the host's registers, a value is thus split, merged with others a half at a time, and
// joined. This pass merges the whole values instead, so that neither split nor join is left.
#pragma once

#include <llvm/IR/PassManager.h>

namespace wavekiln::emu::jit {

struct KeepPairsWhole : llvm::PassInfoMixin<KeepPairsWhole> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

}  // namespace wavekiln::emu::jit
