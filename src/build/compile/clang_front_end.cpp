#include "build/compile/clang_front_end.h"

#include <algorithm>

#include "build/compile/source.h"
#include "build/compile/toolchain.h"
#include "support/cache.h"
#include "support/depfile.h"
#include "support/file.h"
#include "support/temporary_folder.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

bool is_on_disk(const Input& input) {
  if (is_stream(input.name)) return false;
  const Result<std::string> file = read_file(input.name);
  return file && file.value() == input.contents && !input.name.starts_with('-') &&
         !input.name.starts_with('@');
}

Result<> lower(Input& input, Words command, const TemporaryFolder& scratch, Outcome& outcome) {
  const std::string bitcode = scratch / "device.bc";
  const std::string depfile = scratch / "device.d";
  const bool is_file = is_on_disk(input);
  const std::string folder = std::filesystem::path(input.name).parent_path();
  if (!is_file && !folder.empty()) append(command, {"-iquote", folder});
  // The id keeps apart the static variables of different sources, and would otherwise be random.
  const bool is_hip = input.language == Language::hip;
  if (is_hip) command.push_back(cat("-cuid=", digest(input.name + input.contents)));
  append(command, {"-o", bitcode, "-x", is_hip ? "hip" : "cl", is_file ? input.name : "-"});
  append(command, depfile_flags(depfile));

  const Finish finish = TRY(run_captured(command, is_file ? "" : with_line_directive(input)));
  if (finish.status != 0) {
    return Diagnostic{Status::compile_failed, "hip-source",
                      cat("clang cannot compile ", quote(input.name)),
                      "correct what is listed above", finish.errors};
  }
  outcome.log += finish.errors;
  for (std::string& file : prerequisites_in(TRY(read_file(depfile)))) {
    if (file != input.name && file_exists(file)) outcome.dependencies.push_back(std::move(file));
  }
  input = {input.name, TRY(read_file(bitcode)), Language::ir};
  return {};
}

// The worker links the device libraries, as it does for any IR.
Result<Words> opencl_command(const TargetId& target, const CompileOptions& options) {
  const int version = options.code_object_version != 0
                          ? std::max(options.code_object_version, 4)
                          : std::max(4, target.processor->oldest_code_object_version());
  Words command{TRY(find_clang(options.llvm)),
                cat("--target=", amdgpu_triple),
                "-mcpu=" + target.to_string(),
                cat("-mcode-object-version=", version),
                cat("-O", options.opt_level),
                "-nogpulib",
                "-c",
                "-emit-llvm",
                "-Xclang",
                "-disable-llvm-passes"};
  append(command, options.hip_flags);
  return command;
}

Result<Words> command_for(Language language, const Job& job, const CompileOptions& options,
                          const TemporaryFolder& scratch) {
  const TargetId target = TRY(TargetId::parse(job.target));
  if (language == Language::opencl) return opencl_command(target, options);
  Words command = TRY(hip_device_command(target, options, scratch));
  // Before the user's flags, which have the last word.
  if (job.inputs.size() > 1) command.insert(command.end() - options.hip_flags.size(), "-fgpu-rdc");
  return command;
}

}  // namespace

Result<Words> hip_device_command(const TargetId& target, const CompileOptions& options,
                                 const TemporaryFolder& scratch) {
  const Toolchain toolchain =
      TRY(Toolchain::find({options.llvm, options.rocm, options.device_libs}));
  const std::span targets(&target, 1);
  const int version = options.code_object_version != 0 ? std::max(options.code_object_version, 4)
                                                       : toolchain.usual_version(targets);
  Words command = toolchain.driver();
  append(command, TRY(toolchain.compile_flags({targets, version, options.hip_flags}, scratch)));
  append(command, {cat("-O", options.opt_level), "--cuda-device-only", "-c", "-emit-llvm",
                   "-Xclang", "-disable-llvm-passes"});
  append(command, options.hip_flags);
  return command;
}

// The driver keeps -MD from the device's side.
Words depfile_flags(const std::string& depfile) {
  Words flags;
  for (const std::string& word :
       Words{"-dependency-file", depfile, "-MT", "device", "-sys-header-deps"})
    append(flags, {"-Xclang", word});
  return flags;
}

Result<> lower_clang_inputs(Job& job, const CompileOptions& options, Outcome& outcome) {
  for (Input& input : job.inputs) {
    if (!is_for_clang(input.language)) continue;
    if (job.target.empty()) return no_target(input.name);
    const TemporaryFolder scratch = TRY(TemporaryFolder::create());
    TRY(lower(input, TRY(command_for(input.language, job, options, scratch)), scratch, outcome));
  }
  return {};
}

}  // namespace wavekiln
