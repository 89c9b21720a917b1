// The passes and pipelines that the MLIR worker and the plugin for mlir-opt share. MLIR's own
// passes are named in text, since their header takes half a minute to compile.
#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "wavekiln/compile.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace mlir {
class Diagnostic;
class Operation;
}  // namespace mlir

namespace wavekiln::lowering {

// Both are pipelines for a builtin.module, without its name.
std::string outline_pipeline();
std::string host_pipeline();
Result<std::string> device_pipeline(const std::string& target);

// Reports the first operation that is still to be lowered. Translation would stop earlier, at a
// cast that has no place in the source.
bool check_lowered(mlir::Operation* root);

// The bitcode of a gpu.module that holds only the LLVM dialect. A failure has been reported.
std::optional<std::string> translate_gpu_module(mlir::Operation* module, bool wave64 = false);
// Compiles each gpu.module, all at once, and puts a gpu.binary in its place. With no target in the
// options, each module's own ROCDL target is used.
bool compile_gpu_modules(mlir::Operation* root, const CompileOptions& options);

// The same, but each gpu.binary is left empty, and other work can go on meanwhile.
struct PendingBinary {
  mlir::Operation* op = nullptr;
  std::string name;
  std::future<Result<Binary>> result;

  // Waits for the code. A failure has been reported.
  std::optional<std::string> take();
};
bool start_compiling(mlir::Operation* root, const CompileOptions& options,
                     std::vector<PendingBinary>& pending);

// Our diagnostics travel through MLIR's with their rule and fix.
void emit(mlir::Operation* where, const Diagnostic& diagnostic);
Diagnostic from_mlir(mlir::Diagnostic& diagnostic);

void register_host_rewrites();
void register_device_rewrites();

}  // namespace wavekiln::lowering
