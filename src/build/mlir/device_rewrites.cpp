// Rewrites the operations in a kernel that MLIR's conversions refuse, or get wrong when a wave is
// not full.
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/GPU/Transforms/Passes.h>
#include <mlir/Dialect/GPU/Utils/GPUUtils.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/IR/Matchers.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

#include "build/mlir/passes.h"
#include "support/text.h"

namespace wavekiln::lowering {
namespace {

using namespace mlir;
using enum gpu::Dimension;

// Writes 32-bit arithmetic in front of an operation.
class Writer : public ImplicitLocOpBuilder {
 public:
  explicit Writer(Operation* before) : ImplicitLocOpBuilder(before->getLoc(), before) {}

  template <class Op>
  Value make(auto... arguments) {
    return Op::create(*this, arguments...)->getResult(0);
  }
  template <class Op>
  Value ask(auto... arguments) {
    return make<arith::IndexCastUIOp>(getI32Type(), make<Op>(arguments...));
  }
  Value number(int value) { return make<arith::ConstantIntOp>(value, 32U); }
  Value lane() { return ask<gpu::LaneIdOp>(IntegerAttr()); }

  // The last wave of a workgroup may have fewer.
  Value live_lanes(unsigned wave_size) {
    Value size = number(1);
    Value id = number(0);
    for (const gpu::Dimension axis : {z, y, x}) {
      const Value extent = ask<gpu::BlockDimOp>(axis);
      size = make<arith::MulIOp>(size, extent);
      id = make<arith::AddIOp>(make<arith::MulIOp>(id, extent), ask<gpu::ThreadIdOp>(axis));
    }
    const Value first = make<arith::AndIOp>(id, number(-static_cast<int>(wave_size)));
    return make<arith::MinUIOp>(make<arith::SubIOp>(size, first), number(wave_size));
  }
};

// A shuffle moves 32 or 64 bits. This one takes any scalar, and says whether the lane exists.
std::pair<Value, Value> shuffle(Writer& write, Value value, Value operand, Value width,
                                gpu::ShuffleMode mode) {
  const Type type = value.getType();
  const Type bits = write.getIntegerType(type.getIntOrFloatBitWidth());
  const bool is_narrow = type.getIntOrFloatBitWidth() < 32;
  if (is_narrow)
    value =
        write.make<arith::ExtUIOp>(write.getI32Type(), write.make<arith::BitcastOp>(bits, value));
  auto moved = gpu::ShuffleOp::create(write, value, operand, width, mode);
  value = moved.getShuffleResult();
  if (is_narrow)
    value = write.make<arith::BitcastOp>(type, write.make<arith::TruncIOp>(bits, value));
  return {value, moved.getValid()};
}

// The first lane of each cluster gathers from those that exist, and hands the result back.
Value reduce_scalar(Writer& write, gpu::SubgroupReduceOp op, Value value, unsigned wave_size) {
  const vector::CombiningKind kind = gpu::convertReductionKind(op.getOp());
  const unsigned stride = op.getClusterStride();
  const unsigned span = stride * op.getClusterSize().value_or(wave_size);
  const Value width = write.live_lanes(wave_size);
  for (unsigned step = stride; step < span; step *= 2) {
    const auto [other, exists] =
        shuffle(write, value, write.number(step), width, gpu::ShuffleMode::XOR);
    const Value both = vector::makeArithReduction(write, op.getLoc(), kind, value, other);
    value = write.make<arith::SelectOp>(exists, both, value);
  }
  const Value first =
      write.make<arith::AndIOp>(write.lane(), write.number(~static_cast<int>(span - stride)));
  return shuffle(write, value, first, width, gpu::ShuffleMode::IDX).first;
}

void reduce_live_lanes(gpu::SubgroupReduceOp op, unsigned wave_size) {
  // MLIR's own lowering refuses a cluster that is larger than the wave.
  if (op.getClusterStride() * op.getClusterSize().value_or(1) > wave_size) return;
  Writer write(op);
  Value result = op.getValue();
  if (const auto type = dyn_cast<VectorType>(op.getType())) {
    for (std::int64_t index = 0; index < type.getNumElements(); ++index) {
      const Value element = write.make<vector::ExtractOp>(op.getValue(), index);
      result =
          write.make<vector::InsertOp>(reduce_scalar(write, op, element, wave_size), result, index);
    }
  } else {
    result = reduce_scalar(write, op, result, wave_size);
  }
  op.replaceAllUsesWith(result);
  op.erase();
}

// MLIR gets `up` wrong for a width that is less than the wave's, and for AMD any width that is no
// power of two. Here the wave is cut into parts of the next power of two, since gpu.all_reduce
// counts on two halves of 32.
void bound_shuffle(gpu::ShuffleOp op, bool is_amd) {
  if (!is_amd && op.getMode() != gpu::ShuffleMode::UP) return;
  APInt known;
  if (op.getMode() == gpu::ShuffleMode::XOR && matchPattern(op.getWidth(), m_ConstantInt(&known)) &&
      known.isPowerOf2())
    return;
  Writer write(op);
  Value within = write.make<arith::SubIOp>(op.getWidth(), write.number(1));
  for (const int shift : {1, 2, 4})
    within =
        write.make<arith::OrIOp>(within, write.make<arith::ShRUIOp>(within, write.number(shift)));
  const Value lane = write.lane();
  const Value own = write.make<arith::AndIOp>(lane, within);
  Value source = op.getOffset();
  if (op.getMode() == gpu::ShuffleMode::XOR) source = write.make<arith::XOrIOp>(own, source);
  if (op.getMode() == gpu::ShuffleMode::UP) source = write.make<arith::SubIOp>(own, source);
  if (op.getMode() == gpu::ShuffleMode::DOWN) source = write.make<arith::AddIOp>(own, source);
  const Value is_valid =
      write.make<arith::CmpIOp>(arith::CmpIPredicate::ult, source, op.getWidth());
  source = write.make<arith::AddIOp>(write.make<arith::SubIOp>(lane, own),
                                     write.make<arith::SelectOp>(is_valid, source, own));
  op.replaceAllUsesWith(ValueRange{
      write.make<gpu::ShuffleOp>(op.getValue(), source, is_amd ? write.number(64) : op.getWidth(),
                                 gpu::ShuffleMode::IDX),
      is_valid});
  op.erase();
}

// For AMD, MLIR calls the host's abort. The words are those of NVIDIA's driver.
void report_and_trap(cf::AssertOp op) {
  Location location = op.getLoc();
  while (const auto call = dyn_cast<CallSiteLoc>(location)) location = call.getCallee();
  const auto line = location->findInstanceOf<FileLineColLoc>();
  const auto name = dyn_cast<NameLoc>(location);
  const auto literal = [](StringRef text) { return replace_all(text.str(), "%", "%%"); };
  const std::string format =
      cat(line ? cat(literal(line.getFilename()), ':', line.getLine(), ": ") : "",
          name ? literal(name.getName()) + ": " : "",
          "block: [%d,%d,%d], thread: [%d,%d,%d] Assertion `", literal(op.getMsg()), "` failed.\n");

  Writer write(op);
  const Value has_failed =
      write.make<arith::XOrIOp>(op.getArg(), write.make<arith::ConstantIntOp>(1, 1U));
  write.setInsertionPointToStart(
      scf::IfOp::create(write, has_failed, /*withElseRegion=*/false).thenBlock());
  SmallVector<Value> ids;
  for (const gpu::Dimension axis : {x, y, z}) ids.push_back(write.ask<gpu::BlockIdOp>(axis));
  for (const gpu::Dimension axis : {x, y, z}) ids.push_back(write.ask<gpu::ThreadIdOp>(axis));
  gpu::PrintfOp::create(write, format, ids);
  LLVM::Trap::create(write);
  op.erase();
}

struct PrepareKernels : PassWrapper<PrepareKernels, OperationPass<gpu::GPUModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PrepareKernels)

  PrepareKernels() = default;
  PrepareKernels(const PrepareKernels& other) : PassWrapper(other) {}

  [[nodiscard]] StringRef getArgument() const override { return "wavekiln-prepare-kernels"; }
  [[nodiscard]] StringRef getDescription() const override {
    return "Lower reductions, shuffles and assertions, also for waves that are not full";
  }
  void getDependentDialects(DialectRegistry& registry) const override {
    registry.insert<arith::ArithDialect, cf::ControlFlowDialect, LLVM::LLVMDialect, scf::SCFDialect,
                    vector::VectorDialect>();
  }

  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    module.walk([&](gpu::SubgroupReduceOp op) { reduce_live_lanes(op, wave_size); });
    module.walk([&](gpu::SubgroupSizeOp op) {
      op.replaceAllUsesWith(Writer(op).make<arith::ConstantIndexOp>(wave_size.getValue()));
      op.erase();
    });
    RewritePatternSet patterns(&getContext());
    populateGpuRewritePatterns(patterns);
    populateGpuSubgroupIdPatterns(patterns);
    populateGpuBreakDownSubgroupReducePatterns(patterns, /*maxShuffleBitwidth=*/32, /*benefit=*/2);
    populateGpuLowerSubgroupReduceToShufflePatterns(patterns, wave_size);
    populateGpuLowerClusteredSubgroupReduceToShufflePatterns(patterns, wave_size);
    if (failed(applyPatternsGreedily(module, std::move(patterns)))) return signalPassFailure();
    module.walk([&](gpu::ShuffleOp op) { bound_shuffle(op, amd); });
    if (!amd) return;

    module.walk(report_and_trap);
    // MLIR would limit a kernel whose block size it does not know to 256.
    module.walk([&](gpu::GPUFuncOp function) {
      constexpr StringRef limit = "rocdl.flat_work_group_size";
      if (function.isKernel() && !function.getKnownBlockSize() && !function->hasAttr(limit) &&
          !function->hasAttr("rocdl.max_flat_work_group_size")) {
        function->setAttr(limit, StringAttr::get(&getContext(), "1,1024"));
      }
    });
  }

  Option<bool> amd{*this, "amd", llvm::cl::desc("The target is AMD's")};
  Option<unsigned> wave_size{*this, "wave-size", llvm::cl::desc("Lanes in a wave"),
                             llvm::cl::init(32)};
};

}  // namespace

void register_device_rewrites() { PassRegistration<PrepareKernels>(); }

}  // namespace wavekiln::lowering
