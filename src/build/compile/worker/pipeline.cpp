// One job from start to end: read the inputs, settle the target and version, compile all the IR as
// one module, assemble the assembly, link everything, and check the result.
#include "build/compile/worker/pipeline.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/LLVMContext.h>

#include "build/compile/llvm/back_end.h"
#include "build/compile/llvm/workarounds.h"
#include "build/compile/worker/assembler.h"
#include "build/compile/worker/callee_resources.h"
#include "build/compile/worker/device_libs.h"
#include "build/compile/worker/ir_reader.h"
#include "build/compile/worker/ir_repair.h"
#include "build/compile/worker/linker.h"
#include "build/compile/worker/listing_link.h"
#include "build/compile/worker/llvm_flags.h"
#include "build/compile/worker/nvptx.h"
#include "build/compile/worker/other_llvm.h"
#include "build/compile/worker/report.h"
#include "diagnose/diagnosis.h"
#include "diagnose/lookup.h"
#include "diagnose/source_lines.h"
#include "formats/object/version3.h"
#include "formats/target/vendor.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Result<Claims> claims_of_object(const Input& input) {
  const CodeObject object = TRY(CodeObject::parse(as_bytes(input.contents), quote(input.name)));
  if (object.is_linked) {
    return Diagnostic{
        Status::unreadable_input, "already-linked",
        cat(quote(input.name), " is a finished code object, and cannot be linked again"),
        "load it as it is, or give its source or relocatable object"};
  }
  const int layout = object.version == 3 ? 4 : object.version;
  return Claims{.input = input.name,
                .target = object.target,
                .version = object.version,
                .oldest_version = layout,
                .newest_version = layout};
}

Result<> to_version3(std::string& object, std::string_view name) {
  return rewrite_as_version3(std::as_writable_bytes(std::span(object)), name);
}

bool has_inline_assembly(const llvm::Module& module) {
  const auto is_assembly = [](const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    return call != nullptr && call->isInlineAsm();
  };
  return !module.getModuleInlineAsm().empty() || llvm::any_of(module, [&](const auto& function) {
    return llvm::any_of(llvm::instructions(function), is_assembly);
  });
}

class Pipeline {
 public:
  Pipeline(const Job& job, Outcome& outcome) : job_(job), outcome_(outcome) {
    report_into(outcome, context_);
  }

  Result<std::string> run() {
    if (job_.llvm_tools.empty()) TRY(apply_llvm_flags(job_.llvm_flags));
    for (const Input& input : job_.inputs) claims_.push_back(TRY(read(input)));
    const TargetId target = TRY(settle_target(job_, claims_));
    const int version = TRY(settle_version(job_, target, claims_));
    outcome_.target = target.to_string();

    has_handwritten_code_ = modules_.size() != job_.inputs.size();
    TRY(translate(target, version));
    if (job_.wants_lines && !lines_.empty()) outcome_.lines = lines_.front();
    if (job_.last_stage == Stage::code_object) return link(version);
    if (job_.last_stage == Stage::object) TRY(check_before_linking());
    if (products_.size() == 1) return products_.front().contents;
    return Diagnostic{Status::invalid_argument, "bad-option",
                      "these inputs cannot be joined without linking them",
                      "build each by itself, or use --format bin"};
  }

 private:
  Result<Claims> read(const Input& input) {
    if (input.language == Language::assembly) {
      const Assembly& assembly =
          assemblies_.emplace_back(TRY(read_assembly(input, job_.assembler)));
      if (assembly.listing) TRY(check_buildable(input, *assembly.listing, job_.last_stage));
      return assembly.claims;
    }
    if (input.language == Language::object) return claims_of_object(products_.emplace_back(input));
    if (job_.llvm_tools.empty()) return modules_.emplace_back(TRY(read_ir(input, context_))).claims;
    return Claims{.input = unread_ir_.emplace_back(&input)->name};
  }

  // Turns every input into a product: an object, or text if the job ends earlier.
  Result<> translate(const TargetId& target, int wanted_version) {
    const int version = std::max(wanted_version, 4);
    if (!modules_.empty()) {
      std::string name = modules_.front().claims.input;
      products_.push_back({std::move(name), TRY(compile_ir(target, version))});
    } else if (!job_.kernels.empty()) {
      return Diagnostic{
          Status::invalid_argument, "bad-option",
          "only a function in IR that LLVM 22 compiles can be made into a kernel",
          "give it the amdgpu_kernel calling convention, or in assembly an .amdhsa_kernel block"};
    }
    for (const Input* ir : unread_ir_) {
      products_.push_back(
          {ir->name, TRY(compile_with_other_llvm(*ir, job_, target, version, outcome_))});
    }
    for (const Assembly& assembly : assemblies_) {
      if (assembly.has_v3_metadata && job_.code_object_version == 0 && wanted_version != 3) {
        warn(compile_error(
            "version-mismatch", "the metadata is that of code object v3, but this is built as v4",
            "ask for version 3, or set amdhsa.version to [1, 1]", assembly.claims.input));
      }
      AssemblyLines& lines = lines_.emplace_back();
      products_.push_back(
          {assembly.claims.input,
           TRY(job_.llvm_tools.empty()
                   ? assemble(assembly, target, version, outcome_, lines)
                   : assemble_with_other_llvm(assembly, job_, target, version, outcome_))});
    }

    if (wanted_version != 3) return {};
    if (job_.last_stage < Stage::object) {
      warn(compile_error("version-mismatch", "LLVM 22's text cannot say v3, so this says v4",
                         "ask for version 3 again when you build it"));
      return {};
    }
    for (Input& object : products_) TRY(to_version3(object.contents, quote(object.name)));
    return {};
  }

  Result<std::string> link(int version) {
    const auto listing = job_.inputs.size() == 1 && assemblies_.size() == 1
                             ? assemblies_.front().listing
                             : std::nullopt;
    std::string product = TRY(listing ? link_listing(products_.front(), *listing, outcome_)
                                      : link_objects(products_, outcome_));
    if (products_.size() > 1 &&
        TRY(cover_foreign_callees(products_,
                                  TRY(CodeObject::parse(as_bytes(product), "the output")))))
      product = TRY(link_objects(products_, outcome_));
    if (version == 3) TRY(to_version3(product, "the output"));
    const CodeObject object = TRY(CodeObject::parse(as_bytes(product), "the output"));
    Findings findings = diagnose(object, all_kernels(object), depth_of_checks());
    // A library's object may hold nothing but variables.
    if (const Result<> has = check_has_kernel(object); !has && !listing)
      findings.push_back({.diagnostic = has.error(), .stops_load = true});
    TRY(report(std::move(findings), object));
    return product;
  }

  // The lines are known only now. What does not link by itself has to wait for its real link.
  Result<> check_before_linking() {
    if (depth_of_checks() != Depth::code) return {};
    Outcome trial;
    const Result<std::string> linked = link_objects(products_, trial);
    outcome_.worker_is_spent = trial.worker_is_spent;
    const auto object =
        linked ? CodeObject::parse(as_bytes(linked.value()), "the output") : linked.error();
    if (!object) return {};
    Findings findings = diagnose(object.value(), all_kernels(object.value()));
    std::erase_if(findings, [](const Finding& finding) { return finding.stops_load; });
    return report(std::move(findings), object.value());
  }

  // LLVM places its own waits and counts its own registers.
  [[nodiscard]] Depth depth_of_checks() const {
    if (job_.checks == Checks::off) return Depth::load;
    return has_handwritten_code_ || job_.checks == Checks::strict ? Depth::code
                                                                  : Depth::descriptors;
  }

  Result<> report(Findings findings, const CodeObject& object) {
    if (job_.checks != Checks::strict) tolerate(findings);
    std::vector<const AssemblyLines*> lines;
    for (const AssemblyLines& each : lines_) lines.push_back(&each);
    add_source_lines(findings, object, lines);
    for (Finding& finding : findings) {
      std::string& file = finding.diagnostic.location.file;
      if (file.empty() && job_.inputs.size() == 1) file = job_.inputs.front().name;
    }
    return verdict_on(findings, outcome_.warnings);
  }

  Result<std::string> compile_ir(const TargetId& target, int version) {
    const auto module = TRY(link_ir(std::move(modules_), version, outcome_));
    if (includes_files(*module)) outcome_.is_cacheable = false;
    has_handwritten_code_ = has_handwritten_code_ || has_inline_assembly(*module);
    TRY(promote_to_kernels(*module, job_.kernels));
    export_kernels(*module);
    name_argument_types(*module);
    TRY(check_for_kernels(*module));

    if (has_wave_size(*module, 32) && !target.processor->has_wave32) {
      const Diagnostic mismatch = compile_error(
          "wave-size",
          cat("the IR was written for waves of 32 lanes, but ", target.processor->name, " has 64"),
          "make the IR again for this target if it depends on the wave size");
      if (works_across_lanes(*module)) return mismatch;
      warn(mismatch);
    }
    const bool wave64 = has_wave_size(*module, 64);
    drop_unused_asserts(*module);
    TRY(link_device_libs(*module, job_, {target, version, wave64}, outcome_));
    retarget(*module, target, wave64);
    const bool has_neighbours = !assemblies_.empty() || !products_.empty();
    if (job_.last_stage == Stage::object || (job_.last_stage > Stage::object && has_neighbours))
      publish_stack_sizes(*module);
    std::string code = generate_code(
        *module, job_, {std::string(target.processor->name), target.llvm_features(wave64)});
    if (outcome_.error) return *outcome_.error;
    TRY(refuse_apertures_in_functions(*module, target));
    return code;
  }

  Result<> check_for_kernels(const llvm::Module& module) {
    const bool kernel_may_be_elsewhere =
        !assemblies_.empty() || !products_.empty() || !module.getModuleInlineAsm().empty();
    Result<> found = require_a_kernel(module);
    if (found || kernel_may_be_elsewhere) return {};
    if (job_.last_stage == Stage::code_object) return found;
    // It may yet be built together with a kernel.
    if (job_.last_stage != Stage::object) warn(found.error());
    return {};
  }

  void warn(Diagnostic diagnostic) {
    diagnostic.severity = Severity::warning;
    record(outcome_, std::move(diagnostic));
  }

  const Job& job_;
  Outcome& outcome_;
  llvm::LLVMContext context_;
  std::vector<Claims> claims_;
  std::vector<IrModule> modules_;
  std::vector<Assembly> assemblies_;
  std::vector<const Input*> unread_ir_;  // For another LLVM.
  std::vector<Input> products_;
  std::vector<AssemblyLines> lines_;
  bool has_handwritten_code_ = false;
};

Result<std::string> produce(const Job& job, Outcome& outcome) {
  if (job.last_stage == Stage::program)
    return link_program(job.inputs, outcome, job.host_link_flags);
  if (vendor_of(job.target) == Vendor::nvidia) return compile_to_ptx(job, outcome);
  return Pipeline(job, outcome).run();
}

}  // namespace

Outcome run_job(const Job& job) {
  Outcome outcome;
  Result<std::string> output = produce(job, outcome);
  if (output) {
    outcome.output = std::move(output).value();
  } else {
    outcome.error = output.error();
  }
  return outcome;
}

}  // namespace wavekiln
