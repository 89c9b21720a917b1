#include "build/cc/compiler.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cstdio>

#include "build/cc/stubs.h"
#include "build/compile/assembler_flags.h"
#include "build/compile/source.h"
#include "runtime/backends/registry.h"
#include "support/depfile.h"
#include "support/file.h"
#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

namespace fs = std::filesystem;
using Role = Argument::Role;

// A failure here must not leave a file that Make would take for finished.
Result<> or_remove(const std::string& path, Result<> result) {
  if (std::error_code ignored; !result && fs::is_regular_file(path, ignored))
    fs::remove(path, ignored);
  return result;
}

}  // namespace

Result<> run_clang(const Words& command) {
  if (!environment("HIPCC_VERBOSE").empty())
    std::fprintf(stderr, "wavekiln cc: %s\n", join(command, " ").c_str());
  const int status = TRY(run_attached(command));
  if (status == 0) return {};
  if (status < 128) return Diagnostic{Status::compile_failed, std::string(reported_by_clang)};
  return Diagnostic{Status::compiler_crashed, "compiler-crashed",
                    cat("clang was ended by signal ", status - 128),
                    "if nothing else killed it, this is a fault in clang"};
}

Result<std::vector<TargetId>> native_targets() {
  Words names;
  const std::string listed = environment("HCC_AMDGPU_TARGET");
  for (const std::string_view name : split(listed, ',')) {
    if (!name.empty()) names.emplace_back(name);
  }
  if (names.empty()) names = processors_of_cards();
  if (names.empty()) names.emplace_back(default_emulated_processor().name);
  std::vector<TargetId> targets;
  for (const std::string& name : names) targets.push_back(TRY(TargetId::parse(name)));
  return targets;
}

std::string Compiler::next_object() { return scratch_ / cat(++objects_, ".o"); }

// The targets of HIP sources, and of kernels that name none.
Result<std::vector<TargetId>> Compiler::usual_targets() {
  if (!it_.targets.empty()) return it_.targets;
  return kernel_targets_.empty() ? native_targets() : kernel_targets_;
}

// Generating libraries takes a moment, so this is done once, and only for a command that needs
// it.
Result<> Compiler::prepare_for_hip() {
  if (!hip_flags_.empty()) return {};
  const std::vector<TargetId> targets = TRY(usual_targets());
  const int version =
      it_.version != 0 ? std::max(it_.version, 4) : toolchain_.usual_version(targets);
  hip_flags_ =
      TRY(toolchain_.compile_flags({targets, version, command_with({Role::flag})}, scratch_));
  // Another LLVM has faults of its own, and could not load this.
  if (it_.choices.llvm.empty()) {
    const std::string plugin = installed_path("lib/wavekiln/workarounds.so");
    append(hip_flags_,
           {"--start-no-unused-arguments", "-Xarch_device", "-fpass-plugin=" + plugin,
            "-Xoffload-linker", "--load-pass-plugin=" + plugin, "--end-no-unused-arguments"});
  }
  if (it_.opt_level < 0)
    append(hip_flags_, {"--start-no-unused-arguments", "-O3", "--end-no-unused-arguments"});
  return {};
}

Words Compiler::command_with(std::initializer_list<Role> roles) const {
  Words command = toolchain_.driver();
  append(command, hip_flags_);
  for (const Argument& argument : it_.arguments) {
    if (std::ranges::count(roles, argument.role) != 0) append(command, argument.words);
  }
  return command;
}

Words Compiler::whole_command(bool links) const {
  Words command = command_with(
      {Role::flag, Role::side_output, Role::hip_source, Role::other_source, Role::linker_input});
  if (links) append(command, toolchain_.link_flags());
  if (!it_.output.empty()) append(command, {"-o", it_.output});
  return command;
}

Result<std::string> Compiler::preprocess(const Argument& source) {
  if (source.role == Role::hip_source) TRY(prepare_for_hip());
  Words command = command_with({Role::flag});
  append(command, source.words);
  append(command, {"-E", "-w", "-Qunused-arguments", "--cuda-host-only"});
  return TRY(run_captured(command)).output;
}

Result<> Compiler::settle_version(const std::string& path) const {
  return it_.version == 3 ? or_remove(path, rewrite_file_as_version3(path)) : Result<>();
}

// With -fgpu-rdc, there is no machine code before the link.
Result<> Compiler::check(const std::string& path) {
  if (it_.has("-fgpu-rdc") && it_.goal != Goal::link) return {};
  return or_remove(path, reporter_.check_output(path));
}

CompileOptions Compiler::device_options() const {
  return {.opt_level = it_.opt_level < 0 ? 3 : it_.opt_level,
          .code_object_version = it_.version,
          .llvm_flags = it_.llvm_flags,
          .device_libs = it_.choices.device_libs,
          .rocm = it_.choices.rocm,
          .llvm = it_.choices.llvm,
          .checks = it_.checks};
}

Result<> Compiler::compile_kernel(const Argument& input, const std::string& object) {
  const Source source = TRY(read_source(input.path()));
  CompileOptions options = device_options();
  if (TRY(prepare_input(source)).language == Language::assembly) {
    Words flags;
    for (const Argument& argument : it_.arguments) {
      if (argument.role == Role::flag) append(flags, argument.words);
    }
    options.hip_flags = flags_for_assembly(flags);
  }
  const std::vector<TargetId> fallback = it_.targets.empty() ? TRY(usual_targets()) : it_.targets;
  Binary binary = TRY(compile_kernel_source(source, options, it_.targets, fallback, reporter_));
  if (it_.goal == Goal::objects && (it_.has("-MD") || it_.has("-MMD"))) {
    binary.dependencies.insert(binary.dependencies.begin(), input.path());
    TRY(write_depfile(object, binary.dependencies));
  }
  return write_file(object, binary);
}

Result<> Compiler::write_depfile(const std::string& object, const Words& files) const {
  Words targets = it_.values_of("-MT");
  for (const std::string& target : it_.values_of("-MQ"))
    targets.push_back(escaped_for_make(target));
  const Words named = it_.values_of("-MF");
  if (!named.empty()) TRY(refuse_to_overwrite(files, std::array{named.back()}));
  return write_file(
      named.empty() ? fs::path(object).replace_extension(".d").string() : named.back(),
      as_bytes(make_rule(targets.empty() ? escaped_for_make(object) : join(targets, " "), files)));
}

Result<> Compiler::compile_host(const Argument& input, const std::string& object,
                                bool is_part_of_link) {
  if (input.role == Role::hip_source) TRY(prepare_for_hip());
  Words command = command_with({Role::flag, Role::side_output});
  append(command, input.words);
  append(command, {"-c", "-o", object});
  // clang would make the id from the command line, which here names a temporary file.
  if (is_part_of_link)
    append(command, {"-Qunused-arguments", cat("-cuid=", input.path(), objects_)});
  TRY(run_clang(command));
  if (input.role != Role::hip_source) return {};
  TRY(settle_version(object));
  return or_remove(object, note_declarations(input, object));
}

// Takes a second look at the source, but only if it launches a kernel that it does not define.
Result<> Compiler::note_declarations(const Argument& input, const std::string& object) {
  LinkInputs symbols(scratch_);
  TRY(symbols.add(object, object));
  const bool calls_stub = std::ranges::any_of(symbols.undefined, [](const auto& entry) {
    return entry.first.find(stub_prefix) != std::string::npos;
  });
  if ((!calls_stub && it_.goal != Goal::stubs) || input.path() == "-") return {};

  const std::string bitcode = scratch_ / "host.bc";
  Words command = command_with({Role::flag});
  append(command, input.words);
  append(command, {"-c", "-o", bitcode, "--cuda-host-only", "-emit-llvm", "-Xclang",
                   "-disable-llvm-passes", "-w", "-Qunused-arguments"});
  TRY(run_clang(command));
  return record_declarations(object, TRY(declarations_in_bitcode(bitcode, input.path())));
}

}  // namespace wavekiln::cc
