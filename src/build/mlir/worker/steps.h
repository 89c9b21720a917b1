// The steps of a job that are more than a list of passes. Those that give no Result report their
// failures through the MLIR context.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "build/compile/job.h"
#include "build/mlir/passes.h"

namespace mlir {
class DialectRegistry;
class Operation;
}  // namespace mlir

namespace wavekiln::lowering {

// Leaves nothing but one gpu.module, and gives that. A name that is taken gets "_0", "_1" and so
// on.
mlir::Operation* merge_gpu_modules(mlir::Operation* root);

// SPIR-V fixes a kernel's block size, which may be known only from how the host launches it.
void note_block_sizes(mlir::Operation* root);
// Puts a spirv.module in place of the gpu.module.
bool convert_to_spirv(mlir::Operation* gpu_module, bool is_opencl);
std::optional<std::string> write_spirv(mlir::Operation* root, bool wants_text);

void register_translations(mlir::DialectRegistry& registry);
// The module holds only the LLVM dialect and gpu.binary.
std::optional<std::string> build_host_program(mlir::Operation* root,
                                              std::span<PendingBinary> binaries, const Job& job);

}  // namespace wavekiln::lowering
