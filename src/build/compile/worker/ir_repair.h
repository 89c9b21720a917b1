// Small rewrites that make the IR which people really write into IR that loads and runs.
#pragma once

#include <span>
#include <string>

#include "formats/target/target_id.h"

namespace llvm {
class Module;
}

namespace wavekiln {

// IR written for no target keeps its allocas and globals in address space 0, where a GPU has none.
void move_to_gpu_address_spaces(llvm::Module& module);

Result<> promote_to_kernels(llvm::Module& module, std::span<const std::string> names);

// A hidden or internal kernel would compile, and then be invisible to the loader.
void export_kernels(llvm::Module& module);

// LLVM works out each function's stack, and leaves that out of an object unless something names it.
// The link needs it, for the kernels of other objects.
void publish_stack_sizes(llvm::Module& module);

// Puts the types of scalar arguments into the metadata, where a host's declaration can be checked
// against them.
void name_argument_types(llvm::Module& module);

// See misled_by_apertures.
Result<> refuse_apertures_in_functions(const llvm::Module& module, const TargetId& target);

// Then its results depend on the size of a wave.
bool works_across_lanes(const llvm::Module& module);

// Fails if no function is a kernel.
Result<> require_a_kernel(const llvm::Module& module);

// Whether any function says that it was written for waves of this size.
bool has_wave_size(const llvm::Module& module, unsigned lanes);

// Function attributes would otherwise overrule the target of the build.
void retarget(llvm::Module& module, const TargetId& target, bool wave64);

}  // namespace wavekiln
