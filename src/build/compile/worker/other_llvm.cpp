#include "build/compile/worker/other_llvm.h"

#include "build/compile/worker/report.h"
#include "support/program.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Words target_flags(const TargetId& target, const std::string& features, int version) {
  return {cat("-mcpu=", target.processor->name), cat("-mattr=", features),
          cat("--amdhsa-code-object-version=", version)};
}

Result<std::string> run_tool(const Job& job, std::string_view tool, Words arguments,
                             const std::string& name, std::string_view text, Outcome& outcome) {
  const std::string program = cat(job.llvm_tools, '/', tool);
  arguments.insert(arguments.begin(), {program, "-o", "-"});
  append(arguments, job.llvm_flags);
  Finish finish = TRY(run_captured(arguments, text));
  std::string complaint = replace_all(std::move(finish.errors), "<stdin>", name);
  if (finish.status == 0) {
    if (!complaint.empty()) {
      record(
          outcome,
          {.rule = "llvm", .message = std::string(trim(complaint)), .severity = Severity::warning});
    }
    return std::move(finish.output);
  }
  Diagnostic error = compile_error("other-llvm", cat(quote(program), " refused ", quote(name)),
                                   "correct what is listed above, or leave out --llvm");
  error.detail = std::move(complaint);
  return error;
}

}  // namespace

Result<std::string> assemble_with_other_llvm(const Assembly& assembly, const Job& job,
                                             const TargetId& target, int version,
                                             Outcome& outcome) {
  const std::string& name = assembly.claims.input;
  Words arguments =
      target_flags(assembly.own_target(target), assembly.llvm_features(target), version);
  append(arguments, {cat("--triple=", amdgpu_triple), "--filetype=obj"});
  for (const std::string& folder : assembly.settings.include_folders)
    arguments.push_back("-I=" + folder);
  for (const AssemblerSymbol& symbol : assembly.settings.symbols)
    arguments.push_back(cat("--defsym=", symbol.name, '=', symbol.value));
  return run_tool(job, "llvm-mc", arguments, name, assembly.text, outcome);
}

Result<std::string> compile_with_other_llvm(const Input& ir, const Job& job, const TargetId& target,
                                            int version, Outcome& outcome) {
  Words common = target_flags(target, target.llvm_features(/*wave64=*/false), version);
  append(common, {cat("--mtriple=", amdgpu_triple), cat("-O", job.opt_level)});
  Words optimise = common;
  if (job.last_stage == Stage::optimised_ir) optimise.emplace_back("-S");
  std::string optimised = TRY(run_tool(job, "opt", optimise, ir.name, ir.contents, outcome));
  if (job.last_stage < Stage::assembly) return optimised;
  append(common, {"--relocation-model=pic",
                  job.last_stage == Stage::assembly ? "--filetype=asm" : "--filetype=obj"});
  return run_tool(job, "llc", common, ir.name, optimised, outcome);
}

}  // namespace wavekiln
