// From a segment's IR to an *image*: machine code that starts at its first byte, followed by its
// constants. It runs at any address, and refers to nothing outside itself.
#pragma once

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include "emu/interpreter/handler.h"

namespace wavekiln::emu::jit {

class HostCodeGenerator {
 public:
  explicit HostCodeGenerator(HostSimd simd);

  std::unique_ptr<llvm::Module> new_module(llvm::LLVMContext& context) const;
  Result<std::string> image_of(llvm::Module& module, bool is_region);

 private:
  void optimise(llvm::Module& module, bool is_region) const;

  HostSimd simd_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  llvm::SmallString<0> object_;
  llvm::raw_svector_ostream object_stream_{object_};
  // Setting them up takes as long as running them on a short chain.
  llvm::legacy::PassManager code_passes_;
};

// LLVM 22 gives a masked vpternlog the wrong truth table if it has moved an operand in memory to
// the last place (llvm-project pull request 209782). Other bytes may look like one too.
bool may_be_miscompiled(std::string_view image);

}  // namespace wavekiln::emu::jit
