#include "build/compile/unused_options.h"

#include <algorithm>

#include "build/compile/assembler_flags.h"
#include "support/text.h"

namespace wavekiln {

std::vector<Diagnostic> unused_options(const CompileOptions& options, std::span<const Input> inputs,
                                       Vendor vendor) {
  const auto has = [&](Language language) {
    return std::ranges::count(inputs, language, &Input::language) != 0;
  };
  const bool uses_clang = std::ranges::any_of(inputs, is_for_clang, &Input::language);
  const bool is_amd = vendor == Vendor::amd;
  const bool is_program = options.format == Format::exe;
  const bool goes_through_ir =
      vendor != Vendor::spirv && (has(Language::ir) || uses_clang || has(Language::mlir));
  const MlirOptions& mlir = options.mlir;

  struct Row {
    std::string_view options;
    bool is_given;
    bool is_used;
    std::string_view only_for;
  };
  const Row rows[] = {
      {"-g, -I, -D and --hip-flag", !options.hip_flags.empty(),
       uses_clang || has(Language::assembly), "HIP sources and assembly"},
      {"flags for clang other than -I, -D, -U, -Wa and the wave's size",
       flags_for_assembly(options.hip_flags).size() < options.hip_flags.size(),
       uses_clang || !has(Language::assembly), "HIP sources"},
      {"--pipeline and --print-ir", !mlir.pipeline.empty() || mlir.print_stages,
       has(Language::mlir), "MLIR"},
      {"--entry, --shared-libs and --device-format",
       mlir.entry != MlirOptions().entry || !mlir.shared_libs.empty() || mlir.device_format,
       is_program, "--format exe"},
      {"--kernel", !options.kernels.empty(), goes_through_ir && !is_program, "kernels in LLVM IR"},
      {"-O", options.opt_level != CompileOptions().opt_level, goes_through_ir || has(Language::ptx),
       "code that is compiled by LLVM or ptxas"},
      {"-mllvm", !options.llvm_flags.empty(), goes_through_ir || has(Language::assembly),
       "code that goes through LLVM"},
      {"--device-libs and --rocm-path", !options.device_libs.empty() || !options.rocm.empty(),
       is_amd && goes_through_ir, "IR, HIP or MLIR for AMD targets"},
      {"--code-object-version and --strict",
       options.code_object_version != 0 || options.checks == Checks::strict, is_amd, "AMD targets"},
      {"--toolkit", !options.toolkit.empty(), vendor == Vendor::nvidia, "NVIDIA targets"}};

  std::vector<Diagnostic> warnings;
  for (const Row& row : rows) {
    if (!row.is_given || row.is_used) continue;
    warnings.push_back({.rule = "unused-option",
                        .message = cat(row.options, " can serve only ", row.only_for),
                        .fix = "leave the option out",
                        .severity = Severity::warning});
  }
  return warnings;
}

}  // namespace wavekiln
