// MLIR's own gpu-module-to-binary runs ROCm's linker, and compiles one module at a time.
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/ROCDLDialect.h>
#include <mlir/IR/Threading.h>
#include <mlir/Target/LLVMIR/Export.h>

#include "mlir/passes.h"
#include "support/text.h"
#include "support/try.h"
#include "target/target_id.h"
#include "target/vendor.h"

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
  std::vector<Source> libraries;
  bool wave64 = false;
  Binary binary;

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
      libraries.push_back(TRY(read_source(path.str())));
    return {};
  }

  LogicalResult build() {
    if (const Result<> found = options.target.empty() ? take_own_target() : Result<>(); !found)
      return emit(module, found.error()), failure();
    const std::optional<std::string> bitcode = translate_gpu_module(module, wave64);
    if (!bitcode) return failure();
    libraries.insert(libraries.begin(), {module.getName().str(), *bitcode});
    Result<Binary> built = compile(libraries, options);
    if (!built) return emit(module, built.error()), failure();
    binary = std::move(built).value();
    for (const Diagnostic& warning : binary.warnings) emit(module, warning);
    return success();
  }

  void replace_module() {
    OpBuilder builder(module);
    const bool is_amd = vendor_of(options.target) == Vendor::amd;
    const Attribute target =
        parseAttribute(cat(is_amd ? "#rocdl" : "#nvvm", ".target<chip = \"",
                           options.target.substr(0, options.target.find(':')), "\">"),
                       module.getContext());
    NamedAttrList properties;
    auto format = options.format == Format::isa ? gpu::CompilationTarget::Assembly
                                                : gpu::CompilationTarget::Binary;
    if (options.format == Format::fatbin) {
      format = gpu::CompilationTarget::Fatbin;
      // Where `inspect` and the vendors' tools look.
      properties.set("section", builder.getStringAttr(is_amd ? ".hip_fatbin" : ".nv_fatbin"));
    }
    const Attribute object =
        builder.getAttr<gpu::ObjectAttr>(target, format, builder.getStringAttr(binary.text()),
                                         properties.getDictionary(module.getContext()), nullptr);
    gpu::BinaryOp::create(builder, module.getLoc(), module.getName(), nullptr,
                          builder.getArrayAttr(object));
    module.erase();
    llvm::errs() << binary.log;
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

bool compile_gpu_modules(Operation* root, const CompileOptions& options) {
  std::vector<Unit> units;
  root->walk([&](gpu::GPUModuleOp module) {
    if (has_kernel(module)) return units.push_back({module, options});
    // Nothing could launch it.
    module.erase();
  });
  if (failed(failableParallelForEach(root->getContext(), units,
                                     [](Unit& unit) { return unit.build(); })))
    return false;
  for (Unit& unit : units) unit.replace_module();
  return true;
}

}  // namespace wavekiln::lowering
