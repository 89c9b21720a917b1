#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/IR/BuiltinOps.h>

#include "build/mlir/passes.h"
#include "build/mlir/worker/steps.h"

namespace wavekiln::lowering {

using namespace mlir;

Operation* merge_gpu_modules(Operation* root) {
  SmallVector<gpu::GPUModuleOp> modules;
  root->walk([&](gpu::GPUModuleOp module) { modules.push_back(module); });
  if (modules.empty()) {
    emit(root, {Status::compile_failed, "not-a-kernel", "there is no gpu.launch and no gpu.module",
                "add one; for a program with only host code, use --format exe"});
    return nullptr;
  }
  gpu::GPUModuleOp merged = modules.front();
  SymbolTable names(merged);
  for (gpu::GPUModuleOp other : llvm::drop_begin(modules)) {
    SymbolTable own_names(other);
    for (auto symbol : llvm::make_early_inc_range(other.getOps<SymbolOpInterface>())) {
      Operation* namesake = names.lookup(symbol.getName());
      if (namesake == nullptr) continue;
      if (symbol.isDeclaration()) {
        own_names.erase(symbol);
      } else if (failed(own_names.renameToUnique(symbol, {&names}))) {
        symbol.emitError("cannot rename this symbol, which another gpu.module has too");
        return nullptr;
      }
    }
    for (Operation& op : llvm::make_early_inc_range(*other.getBody())) {
      op.remove();
      merged.getBody()->push_back(&op);
      if (isa<SymbolOpInterface>(op)) names.insert(&op);
    }
  }
  merged->remove();
  Block& top = root->getRegion(0).front();
  top.clear();
  top.push_back(merged);
  return merged;
}

void note_block_sizes(Operation* root) {
  DenseMap<Operation*, SmallVector<std::int32_t, 3>> sizes;
  root->walk([&](gpu::LaunchFuncOp launch) {
    SmallVector<std::int32_t, 3> size;
    for (const Value axis :
         {launch.getBlockSizeX(), launch.getBlockSizeY(), launch.getBlockSizeZ()})
      size.push_back(getConstantIntValue(axis).value_or(0));
    const auto [known, is_new] =
        sizes.try_emplace(SymbolTable::lookupNearestSymbolFrom(launch, launch.getKernel()), size);
    if (known->second != size) known->second = {0};
  });
  for (const auto& [kernel, size] : sizes) {
    auto function = dyn_cast_or_null<gpu::GPUFuncOp>(kernel);
    if (function && !function.getKnownBlockSize() && !llvm::is_contained(size, 0))
      function.setKnownBlockSize(size);
  }
}

}  // namespace wavekiln::lowering
