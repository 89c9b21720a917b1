// A pass that steers round faults in LLVM 22's AMDGPU back end, and one in ROCm 5.2's math library.
// It runs last in the optimiser, in the worker and, as a plugin, in clang and lld.
#pragma once

namespace llvm {
class Function;
class Module;
class PassBuilder;
}  // namespace llvm

namespace wavekiln {

void add_workarounds(llvm::PassBuilder& builder);

// ROCm 6's headers define the device's assert in every source. Where nothing calls it, it would
// still take ten times as long to compile as a small kernel.
void drop_unused_asserts(llvm::Module& module);

// Of the code object. It is 0 if the module names none.
int declared_version(const llvm::Module& module);

// Only version 6 records the size of such a kernel's clusters, and LLVM drops it from the others.
bool has_fixed_clusters(const llvm::Function& function);

// One fault has no way round. On GFX8 from code object v5 on, a function that is not a kernel looks
// for the bases of LDS and scratch at a null address. Gives the first that would, or null.
const llvm::Function* misled_by_apertures(const llvm::Module& module);

}  // namespace wavekiln
