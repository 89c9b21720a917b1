#include "build/mlir/worker/lower.h"

#include <llvm/Support/SourceMgr.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/InitAllDialects.h>
#include <mlir/InitAllExtensions.h>
#include <mlir/InitAllPasses.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>

#include "build/compile/cuda_toolkit.h"
#include "build/compile/device_libs_path.h"
#include "build/compile/worker_pool.h"
#include "build/mlir/passes.h"
#include "build/mlir/worker/steps.h"
#include "formats/target/vendor.h"
#include "support/try.h"

namespace wavekiln::lowering {
namespace {

const mlir::DialectRegistry& all_dialects() {
  static const mlir::DialectRegistry& registry = []() -> const mlir::DialectRegistry& {
    mlir::registerAllPasses();
    register_host_rewrites();
    register_device_rewrites();
    static mlir::DialectRegistry made;
    mlir::registerAllDialects(made);
    mlir::registerAllExtensions(made);
    register_translations(made);
    return made;
  }();
  return registry;
}

Result<CompileOptions> device_options(const Job& job) {
  const bool is_amd = vendor_of(job.target) == Vendor::amd;
  const Format format = job.mlir.device_format.value_or(
      is_amd || CudaToolkit::find(job.toolkit) ? Format::fatbin : Format::isa);
  if (format != Format::bin && format != Format::fatbin && (is_amd || format != Format::isa))
    return bad_option("a device cannot load that format", "use bin or fatbin, or for NVIDIA isa");
  const Result<std::string> libraries = find_device_libs(job.device_libs_folders, "");
  return CompileOptions{
      .target = job.target,
      .format = format,
      .opt_level = job.opt_level,
      .code_object_version = job.code_object_version,
      .llvm_flags = job.llvm_flags,
      .device_libs = libraries ? libraries.value() : job.device_libs_folders.front(),
      .use_cache = job.use_cache,
      .toolkit = job.toolkit};
}

// A pipeline from elsewhere is likely to end in this pass. Its work is done later, by our compiler.
void skip_stock_serializer(llvm::function_ref<void()> perform,
                           const mlir::tracing::Action& action) {
  const auto* running = llvm::dyn_cast<mlir::PassExecutionAction>(&action);
  if (running == nullptr || running->getPass().getArgument() != "gpu-module-to-binary") perform();
}

class Lowering {
 public:
  Lowering(const Job& job, Outcome& outcome) : job_(job), outcome_(outcome) {
    context_.printOpOnDiagnostic(false);
    context_.registerActionHandler(skip_stock_serializer);
    context_.getDiagEngine().registerHandler(
        [this](mlir::Diagnostic& found) { note(from_mlir(found)); });
  }

  Result<std::string> run() {
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(input().contents, input().name),
                               {});
    root_ = mlir::parseSourceFile<mlir::ModuleOp>(sources, &context_);
    TRY(check(static_cast<bool>(root_), "syntax"));
    if (!job_.mlir.pipeline.empty()) TRY(run_passes("custom", job_.mlir.pipeline));
    TRY(run_passes("outline", outline_pipeline()));
    if (vendor_of(job_.target) == Vendor::spirv) return to_spirv();
    return job_.last_stage == Stage::program ? to_program() : to_bitcode();
  }

 private:
  [[nodiscard]] const Input& input() const { return job_.inputs.front(); }

  Result<std::string> to_program() {
    const CompileOptions options = TRY(device_options(job_));
    TRY(run_passes("device", TRY(device_pipeline(job_.target))));
    std::vector<PendingBinary> binaries;
    TRY(check(start_compiling(*root_, options, binaries)));
    TRY(run_passes("host", host_pipeline()));
    return take(build_host_program(*root_, binaries, job_));
  }

  Result<std::string> to_bitcode() {
    mlir::Operation* module = merge_gpu_modules(*root_);
    TRY(check(module != nullptr));
    TRY(run_passes("device", TRY(device_pipeline(job_.target))));
    return take(translate_gpu_module(module));
  }

  Result<std::string> to_spirv() {
    note_block_sizes(*root_);
    mlir::Operation* module = merge_gpu_modules(*root_);
    TRY(check(module != nullptr));
    TRY(run_passes("device",
                   "gpu.module(convert-vector-to-scf{full-unroll}, fold-memref-alias-ops, "
                   "lower-affine, arith-expand, canonicalize)"));
    TRY(check(convert_to_spirv(module, job_.target == opencl_target)));
    TRY(run_passes("spirv", "spirv.module(spirv-lower-abi-attrs, canonicalize, spirv-update-vce)"));
    return take(write_spirv(*root_, /*wants_text=*/job_.last_stage == Stage::assembly));
  }

  Result<> run_passes(std::string_view stage, llvm::StringRef pipeline) {
    if (pipeline = pipeline.trim(); pipeline.consume_front("builtin.module("))
      pipeline.consume_back(")");
    mlir::PassManager passes(&context_, mlir::ModuleOp::getOperationName(),
                             mlir::PassManager::Nesting::Implicit);
    Diagnostic refusal =
        bad_option("MLIR does not accept the pipeline", "see `mlir-opt --help` for the passes");
    llvm::raw_string_ostream complaint(refusal.detail);
    if (failed(mlir::parsePassPipeline(pipeline, passes, complaint))) return refusal;
    TRY(check(succeeded(passes.run(*root_))));
    if (job_.mlir.print_stages) {
      llvm::errs() << "// After the " << stage << " stage:\n";
      root_->print(llvm::errs(),
                   mlir::OpPrintingFlags().elideLargeElementsAttrs().assumeVerified());
      llvm::errs() << '\n';
    }
    return {};
  }

  void note(Diagnostic found) {
    const auto lines = split(input().contents, '\n');
    const auto [file, line, column] = found.location;
    if (file == input().name && line - 1 < lines.size() && column != 0 && column < 200) {
      const std::string shown =
          printable(replace_all(std::string(lines[line - 1].substr(0, 200)), "\t", " "));
      found.detail.insert(0, cat(shown, '\n', std::string(column - 1, ' '), "^\n"));
    }
    if (file.empty()) found.location.file = input().name;
    if (found.severity != Severity::error) {
      outcome_.warnings.push_back(std::move(found));
    } else if (!first_error_) {
      first_error_ = std::move(found);
    }
  }

  Result<> check(bool has_worked, std::string_view rule = "mlir") {
    if (has_worked && !first_error_) return {};
    Diagnostic error = first_error_.value_or(
        Diagnostic{Status::compile_failed, "mlir", "a pass failed, and did not say why"});
    if (error.rule != "mlir") return error;
    error.rule = rule;
    if (rule == "mlir")
      error.fix = cat("use operations that MLIR can lower for ", job_.target,
                      ", or lower this one with --pipeline");
    return error;
  }

  Result<std::string> take(const std::optional<std::string>& output) {
    TRY(check(output.has_value()));
    return output.value_or("");
  }

  const Job& job_;
  Outcome& outcome_;
  std::optional<Diagnostic> first_error_;
  mlir::MLIRContext context_{all_dialects()};
  mlir::OwningOpRef<mlir::ModuleOp> root_;
};

}  // namespace

Outcome run_job(const Job& job) {
  if (job.last_stage == Stage::program) start_worker_early(job, worker_path());
  Outcome outcome{.target = job.target};
  Result<std::string> output = Lowering(job, outcome).run();
  if (output) {
    outcome.output = std::move(output).value();
  } else {
    outcome.error = output.error();
  }
  // A pass may read files.
  outcome.is_cacheable = job.mlir.pipeline.empty();
  return outcome;
}

}  // namespace wavekiln::lowering
