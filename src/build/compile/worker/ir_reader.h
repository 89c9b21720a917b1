#pragma once

#include <llvm/IR/Module.h>

#include <memory>
#include <vector>

#include "build/compile/job.h"
#include "build/compile/worker/settle.h"

namespace wavekiln {

struct IrModule {
  Claims claims;
  std::unique_ptr<llvm::Module> module;
};

// Sends the context's errors and warnings to `outcome`.
void report_into(Outcome& outcome, llvm::LLVMContext& context);

// Parses text or bitcode into a verified module for one of the two GPU triples.
Result<IrModule> read_ir(const Input& input, llvm::LLVMContext& context,
                         const char* triple_name = amdgpu_triple);

// The version is that of AMD's code objects, or 0.
Result<std::unique_ptr<llvm::Module>> link_ir(std::vector<IrModule> modules, int version,
                                              Outcome& outcome);

// Whether inline assembly reads files.
bool includes_files(const llvm::Module& module);

}  // namespace wavekiln
