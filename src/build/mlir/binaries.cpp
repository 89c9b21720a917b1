// MLIR's own gpu-module-to-binary runs ROCm's linker, and compiles one module at a time.
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/ROCDLDialect.h>
#include <mlir/IR/Threading.h>
#include <mlir/Target/LLVMIR/Export.h>

#include "build/mlir/passes.h"
#include "formats/target/target_id.h"
#include "formats/target/vendor.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::lowering {
namespace {

using namespace mlir;

ROCDL::ROCDLTargetAttr own_target(gpu::GPUModuleOp module) {
  if (!module.getTargetsAttr()) return {};
  for (const Attribute target : module.getTargetsAttr()) {
    if (const auto rocdl = dyn_cast<ROCDL::ROCDLTargetAttr>(target)) return rocdl;
  }
  return {};
}

bool has_kernel(gpu::GPUModuleOp module) {
  return llvm::any_of(module.getOps(), [](Operation& op) {
    return op.hasAttr("gpu.kernel") || op.hasAttr("rocdl.kernel") || op.hasAttr("nvvm.kernel");
  });
}

struct Unit {
  gpu::GPUModuleOp module;
  CompileOptions options;
  std::vector<Source> sources;
  bool wave64 = false;

  Result<> take_own_target() {
    const ROCDL::ROCDLTargetAttr own = own_target(module);
    if (!own) {
      return Diagnostic{Status::invalid_argument, "no-target",
                        cat("gpu.module ", quote(module.getName()), " names no AMD target"),
                        "give the pass a chip, as in chip=gfx942"};
    }
    TargetId target = TRY(TargetId::parse(own.getChip()));
    target.apply_llvm_features(own.getFeatures());
    options.target = target.to_string();
    options.opt_level = own.getO();
    wave64 = own.hasWave64();
    if (!own.getLink()) return {};
    for (const auto path : own.getLink().getAsValueRange<StringAttr>())
      sources.push_back(TRY(read_source(path.str())));
    return {};
  }

  LogicalResult translate() {
    if (const Result<> found = options.target.empty() ? take_own_target() : Result<>(); !found) {
      emit(module, found.error());
      return failure();
    }
    std::optional<std::string> bitcode = translate_gpu_module(module, wave64);
    if (bitcode) sources.insert(sources.begin(), {module.getName().str(), std::move(*bitcode)});
    return success(bitcode.has_value());
  }

  gpu::BinaryOp replace_module() {
    OpBuilder builder(module);
    const bool is_amd = vendor_of(options.target) == Vendor::amd;
    const std::string chip = options.target.substr(0, options.target.find(':'));
    const Attribute target = parseAttribute(
        cat(is_amd ? "#rocdl" : "#nvvm", ".target<chip = \"", chip, "\">"), module.getContext());
    NamedAttrList properties;
    auto format = options.format == Format::isa ? gpu::CompilationTarget::Assembly
                                                : gpu::CompilationTarget::Binary;
    if (options.format == Format::fatbin) {
      format = gpu::CompilationTarget::Fatbin;
      // Where `inspect` and the vendors' tools look.
      properties.set("section", builder.getStringAttr(is_amd ? ".hip_fatbin" : ".nv_fatbin"));
    }
    const Attribute object =
        builder.getAttr<gpu::ObjectAttr>(target, format, builder.getStringAttr(""),
                                         properties.getDictionary(module.getContext()), nullptr);
    auto binary = gpu::BinaryOp::create(builder, module.getLoc(), module.getName(), nullptr,
                                        builder.getArrayAttr(object));
    module.erase();
    return binary;
  }
};

}  // namespace

std::optional<std::string> translate_gpu_module(Operation* module, bool wave64) {
  if (!check_lowered(module)) return std::nullopt;
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> translated = translateModuleToLLVMIR(module, context);
  if (!translated) return std::nullopt;
  if (wave64) {
    for (llvm::Function& function : *translated)
      function.addFnAttr("target-features", "+wavefrontsize64");
  }
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(*translated, stream);
  return bitcode;
}

bool start_compiling(Operation* root, const CompileOptions& options,
                     std::vector<PendingBinary>& pending) {
  std::vector<Unit> units;
  root->walk([&](gpu::GPUModuleOp module) {
    if (has_kernel(module)) return units.push_back({module, options});
    // Nothing could launch it.
    module.erase();
  });
  MLIRContext* context = root->getContext();
  if (failed(failableParallelForEach(context, units, std::mem_fn(&Unit::translate)))) return false;
  const auto policy =
      context->isMultithreadingEnabled() ? std::launch::async : std::launch::deferred;
  for (Unit& unit : units) {
    gpu::BinaryOp op = unit.replace_module();
    pending.push_back({op, op.getName().str(), std::async(policy, [unit = std::move(unit)] {
                         return compile(unit.sources, unit.options);
                       })});
  }
  return true;
}

std::optional<std::string> PendingBinary::take() {
  const Result<Binary> built = result.get();
  if (!built) {
    emit(op, built.error());
    return std::nullopt;
  }
  for (const Diagnostic& warning : built->warnings) emit(op, warning);
  llvm::errs() << built->log;
  return std::string(built->text());
}

bool compile_gpu_modules(Operation* root, const CompileOptions& options) {
  std::vector<PendingBinary> pending;
  if (!start_compiling(root, options, pending)) return false;
  for (PendingBinary& each : pending) {
    const std::optional<std::string> code = each.take();
    if (!code) return false;
    auto binary = cast<gpu::BinaryOp>(each.op);
    const auto empty = cast<gpu::ObjectAttr>(binary.getObjects()[0]);
    Builder builder(binary);
    binary.setObjectsAttr(builder.getArrayAttr(builder.getAttr<gpu::ObjectAttr>(
        empty.getTarget(), empty.getFormat(), builder.getStringAttr(*code), empty.getProperties(),
        nullptr)));
  }
  return true;
}

}  // namespace wavekiln::lowering
