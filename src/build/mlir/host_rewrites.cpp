// What has to happen to a whole program before MLIR's own conversions can take it.
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/Vector/Transforms/LoweringPatterns.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

#include "build/mlir/passes.h"

namespace wavekiln::lowering {
namespace {

using namespace mlir;

struct Simplify : PassWrapper<Simplify, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Simplify)

  [[nodiscard]] StringRef getArgument() const override { return "wavekiln-simplify"; }
  [[nodiscard]] StringRef getDescription() const override {
    return "Bufferize tensors, and split up vector.multi_reduction";
  }

  static OpPassManager bufferization() {
    OpPassManager passes(ModuleOp::getOperationName());
    std::ignore = parsePassPipeline(
        "convert-elementwise-to-linalg, one-shot-bufferize{bufferize-function-boundaries "
        "function-boundary-type-conversion=identity-layout-map}, convert-bufferization-to-memref",
        passes);
    return passes;
  }

  void getDependentDialects(DialectRegistry& registry) const override {
    bufferization().getDependentDialects(registry);
  }

  void runOnOperation() override {
    bool has_tensors = false;
    SmallVector<Operation*> reductions;
    getOperation().walk([&](Operation* op) {
      has_tensors = has_tensors || llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
    });
    OpPassManager passes = bufferization();
    if (has_tensors && failed(runPipeline(passes, getOperation()))) return signalPassFailure();

    getOperation().walk([&](vector::MultiDimReductionOp op) { reductions.push_back(op); });
    if (reductions.empty()) return;
    RewritePatternSet patterns(&getContext());
    vector::populateVectorMultiReductionLoweringPatterns(
        patterns, vector::VectorMultiReductionLowering::InnerReduction);
    std::ignore = applyOpPatternsGreedily(reductions, std::move(patterns));
  }
};

// gpu-to-llvm takes only operations that give a token and depend on exactly one. MLIR's
// gpu-async-region sees to that by putting all work in one line, which undoes the program's own
// concurrency.
struct OrderStreams : PassWrapper<OrderStreams, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OrderStreams)

  [[nodiscard]] StringRef getArgument() const override { return "wavekiln-order-streams"; }
  [[nodiscard]] StringRef getDescription() const override {
    return "Give each GPU operation exactly one stream";
  }

  static bool is_ready(gpu::AsyncOpInterface op) {
    if (isa<gpu::WaitOp>(op)) return true;
    if (auto alloc = dyn_cast<gpu::AllocOp>(op.getOperation()); alloc && alloc.getHostShared())
      return true;
    const auto dependencies = op.getAsyncDependencies();
    // Two operations that depend on one token have to be able to run side by side.
    return op.getAsyncToken() && dependencies.size() == 1 && dependencies.front().hasOneUse();
  }

  static void give_stream(gpu::AsyncOpInterface op) {
    OpBuilder builder(op);
    const Type token = builder.getType<gpu::AsyncTokenType>();
    const std::size_t dependencies = op.getAsyncDependencies().size();
    auto start = gpu::WaitOp::create(builder, op.getLoc(), token, op.getAsyncDependencies());

    // The dependencies are the first operands of each such operation.
    OperationState state(op.getLoc(), op->getName(), start.getAsyncToken(), op->getResultTypes(),
                         op->getAttrs());
    state.addOperands(op->getOperands().drop_front(dependencies));
    if (!op.getAsyncToken()) state.addTypes(token);
    if (const auto old = op->getAttrOfType<DenseI32ArrayAttr>("operandSegmentSizes")) {
      SmallVector<std::int32_t> sizes(old.asArrayRef());
      sizes.front() = 1;
      state.attributes.set("operandSegmentSizes", builder.getDenseI32ArrayAttr(sizes));
    }
    Operation* queued = builder.create(state);
    if (!op.getAsyncToken())
      gpu::WaitOp::create(builder, op.getLoc(), Type(), queued->getResults().back());
    op->replaceAllUsesWith(queued->getResults().take_front(op->getNumResults()));
    op->erase();
  }

  void runOnOperation() override {
    SmallVector<gpu::AsyncOpInterface> waiting;
    getOperation().walk([&](gpu::AsyncOpInterface op) {
      if (!is_ready(op)) waiting.push_back(op);
    });
    for (const gpu::AsyncOpInterface op : waiting) give_stream(op);
  }
};

}  // namespace

void register_host_rewrites() {
  PassRegistration<Simplify>();
  PassRegistration<OrderStreams>();
}

}  // namespace wavekiln::lowering
