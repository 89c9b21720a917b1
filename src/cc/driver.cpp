#include "cc/driver.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "backends/registry.h"
#include "cc/stubs.h"
#include "container/compression.h"
#include "support/depfile.h"
#include "support/file.h"
#include "support/host.h"
#include "support/temporary_folder.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

namespace fs = std::filesystem;
using Role = Argument::Role;

void report(const Diagnostic& diagnostic) {
  std::fprintf(stderr, "%s\n", diagnostic.to_string().c_str());
}

void warn(std::string rule, std::string message, std::string fix) {
  report({.rule = std::move(rule),
          .message = std::move(message),
          .fix = std::move(fix),
          .severity = Severity::warning});
}

Diagnostic usage(std::string message, std::string fix) {
  return {Status::invalid_argument, "usage", std::move(message), std::move(fix)};
}

Result<> run(const Words& command) {
  if (!environment("HIPCC_VERBOSE").empty())
    std::fprintf(stderr, "wavekiln cc: %s\n", join(command, " ").c_str());
  const int status = TRY(run_attached(command));
  if (status == 0) return {};
  if (status < 128) return Diagnostic{Status::compile_failed, std::string(reported_by_clang)};
  return Diagnostic{Status::compiler_crashed, "compiler-crashed",
                    cat("clang was ended by signal ", status - 128),
                    "if nothing else killed it, this is a fault in clang"};
}

// As hipcc does: the environment's, else those of the cards here. Else the emulator's.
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

class Driver {
 public:
  Driver(Invocation invocation, Toolchain toolchain, TemporaryFolder scratch)
      : it_(std::move(invocation)),
        toolchain_(std::move(toolchain)),
        scratch_(std::move(scratch)) {}

  Result<> drive() {
    if (it_.has("--version"))
      std::printf("HIP version: %s\n", toolchain_.release().to_string().c_str());
    std::fflush(stdout);
    if (it_.wants_native) std::ranges::copy(TRY(native_targets()), std::back_inserter(it_.targets));
    TRY(check_request());
    if (inputs_.empty()) return run(whole_command(/*links=*/false));
    switch (it_.goal) {
      case Goal::link:
      case Goal::stubs: return link();
      case Goal::objects: return compile_each();
      default: return pass_on();
    }
  }

 private:
  Result<> check_request() {
    for (const Argument& argument : it_.arguments) {
      if (!argument.is_input()) continue;
      inputs_.push_back(&argument);
      if (std::error_code ignored; fs::equivalent(argument.path(), it_.output, ignored) &&
                                   fs::is_regular_file(it_.output, ignored)) {
        return usage(cat(quote(it_.output), " is an input, and would be overwritten"),
                     "write to another file");
      }
    }
    if (!it_.has("--offload-compress")) return {};
    if (it_.version == 3)
      return usage("no runtime that needs code object v3 reads compressed bundles",
                   "leave out --offload-compress");
    if (!toolchain_.release().reads_compressed_bundles()) {
      warn("version-mismatch",
           cat("on a card, HIP ", toolchain_.release().to_string(),
               " cannot read compressed bundles"),
           "use ROCm 6.2 or later there");
    }
    // clang 22 would write a header that no ROCm 6 reads.
    setenv("COMPRESSED_BUNDLE_FORMAT_VERSION", "2", /*overwrite=*/0);
    return {};
  }

  // The targets of HIP sources, and of kernels that name none.
  Result<std::vector<TargetId>> usual_targets() {
    if (!it_.targets.empty()) return it_.targets;
    return kernel_targets_.empty() ? native_targets() : kernel_targets_;
  }

  // Generating libraries takes a moment, so this is done once, and only for a command that needs
  // it.
  Result<> prepare_for_hip() {
    if (!hip_flags_.empty()) return {};
    const std::vector<TargetId> targets = TRY(usual_targets());
    const int version =
        it_.version != 0 ? std::max(it_.version, 4) : toolchain_.usual_version(targets);
    hip_flags_ =
        TRY(toolchain_.compile_flags({targets, version, command_with({Role::flag})}, scratch_));
    if (it_.opt_level < 0)
      append(hip_flags_, {"--start-no-unused-arguments", "-O3", "--end-no-unused-arguments"});
    return {};
  }

  [[nodiscard]] Words command_with(std::initializer_list<Role> roles) const {
    Words command = toolchain_.driver();
    append(command, hip_flags_);
    for (const Argument& argument : it_.arguments) {
      if (std::ranges::count(roles, argument.role) != 0) append(command, argument.words);
    }
    return command;
  }

  [[nodiscard]] Words whole_command(bool links) const {
    Words command = command_with(
        {Role::flag, Role::side_output, Role::hip_source, Role::other_source, Role::linker_input});
    if (links) append(command, toolchain_.link_flags());
    if (!it_.output.empty()) append(command, {"-o", it_.output});
    return command;
  }

  [[nodiscard]] bool has_input(Role role) const {
    return std::ranges::count(inputs_, role, &Argument::role) != 0;
  }

  // A failure here must not leave a file that Make would take for finished.
  [[nodiscard]] static Result<> or_remove(const std::string& path, Result<> result) {
    if (std::error_code ignored; !result && fs::is_regular_file(path, ignored))
      fs::remove(path, ignored);
    return result;
  }

  [[nodiscard]] Result<> settle_version(const std::string& path) const {
    return it_.version == 3 ? or_remove(path, rewrite_file_as_version3(path)) : Result<>();
  }

  // With -fgpu-rdc, there is no machine code before the link.
  Result<> check(const std::string& path) {
    if (it_.has("-fgpu-rdc") && it_.goal != Goal::link) return {};
    return or_remove(path, reporter_.check_output(path));
  }

  Result<> pass_on() {
    if (has_input(Role::kernel_source)) {
      return usage("kernels in assembly or IR can only be compiled with -c, or linked",
                   "use `wavekiln build` for other formats");
    }
    if (it_.goal == Goal::device_code && it_.version == 3 && it_.output.empty()) {
      return usage("code object v3 needs a file to go to", "add -o FILE");
    }
    if (has_input(Role::hip_source)) TRY(prepare_for_hip());
    TRY(run(whole_command(/*links=*/false)));
    if (it_.goal != Goal::device_code) return {};
    TRY(settle_version(it_.output));
    return check(it_.output);
  }

  Result<> compile_each() {
    if (!it_.output.empty() && std::ranges::count_if(inputs_, &Argument::is_source) > 1) {
      return usage("with -c, one -o cannot name the objects of several sources",
                   "compile each by itself");
    }
    for (const Argument* input : inputs_) {
      const std::string object =
          !it_.output.empty() ? it_.output
                              : fs::path(input->path()).filename().replace_extension(".o").string();
      if (input->role == Role::kernel_source) {
        TRY(compile_kernel(*input, object));
      } else if (input->is_source()) {
        TRY(compile_host(*input, object, /*is_part_of_link=*/false));
        if (input->role == Role::hip_source) TRY(check(object));
      } else {
        warn("usage", cat(quote(input->path()), " is not used, because -c does not link"),
             "leave it out");
      }
    }
    return {};
  }

  [[nodiscard]] CompileOptions device_options() const {
    return {.opt_level = it_.opt_level < 0 ? 3 : it_.opt_level,
            .code_object_version = it_.version,
            .llvm_flags = it_.llvm_flags,
            .device_libs = it_.choices.device_libs,
            .rocm = it_.choices.rocm,
            .llvm = it_.choices.llvm,
            .checks = it_.checks};
  }

  Result<> compile_kernel(const Argument& input, const std::string& object) {
    Source source = TRY(read_source(input.path()));
    if (input.path().ends_with(".S")) {
      const std::string preprocessed = scratch_ / "preprocessed.s";
      Words command = command_with({Role::flag});
      append(command, {"-Qunused-arguments", "-E", "-x", "assembler-with-cpp", input.path(), "-o",
                       preprocessed});
      TRY(run(command));
      source.contents = TRY(read_file(preprocessed));
    }
    const std::vector<TargetId> fallback = it_.targets.empty() ? TRY(usual_targets()) : it_.targets;
    Binary binary =
        TRY(compile_kernel_source(source, device_options(), it_.targets, fallback, reporter_));
    if (it_.goal == Goal::objects && (it_.has("-MD") || it_.has("-MMD"))) {
      binary.dependencies.insert(binary.dependencies.begin(), input.path());
      TRY(write_depfile(object, binary.dependencies));
    }
    return write_file(object, binary);
  }

  [[nodiscard]] Result<> write_depfile(const std::string& object, const Words& files) const {
    Words targets = it_.values_of("-MT");
    for (const std::string& target : it_.values_of("-MQ"))
      targets.push_back(escaped_for_make(target));
    const Words named = it_.values_of("-MF");
    return write_file(
        named.empty() ? fs::path(object).replace_extension(".d").string() : named.back(),
        as_bytes(
            make_rule(targets.empty() ? escaped_for_make(object) : join(targets, " "), files)));
  }

  Result<> compile_host(const Argument& input, const std::string& object, bool is_part_of_link) {
    if (input.role == Role::hip_source) TRY(prepare_for_hip());
    Words command = command_with({Role::flag, Role::side_output});
    append(command, input.words);
    append(command, {"-c", "-o", object});
    // clang would make the id from the command line, which here names a temporary file.
    if (is_part_of_link)
      append(command, {"-Qunused-arguments", cat("-cuid=", input.path(), objects_)});
    TRY(run(command));
    if (input.role != Role::hip_source) return {};
    TRY(settle_version(object));
    return or_remove(object, note_declarations(input, object));
  }

  // Takes a second look at the source, but only if it launches a kernel that it does not define.
  Result<> note_declarations(const Argument& input, const std::string& object) {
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
    TRY(run(command));
    return record_declarations(object, TRY(declarations_in_bitcode(bitcode, input.path())));
  }

  // The static library that -l names, if it is in a folder given with -L.
  [[nodiscard]] std::optional<std::string> archive_named_by(const Argument& argument) const {
    if (argument.role != Role::flag || !argument.words.front().starts_with("-l"))
      return std::nullopt;
    const std::string name =
        argument.words.size() == 2 ? argument.words.back() : argument.words.front().substr(2);
    for (const std::string& folder : it_.values_of("-L")) {
      if (file_exists(cat(folder, "/lib", name, ".so"))) break;
      if (std::string archive = cat(folder, "/lib", name, ".a"); file_exists(archive))
        return archive;
    }
    return std::nullopt;
  }

  // Puts in the argument's place what the host's linker should see of the file.
  static Result<> replace(Argument& argument, const std::string& path, LinkInputs& inputs) {
    const auto kept = TRY(inputs.add(path, argument.is_input() ? argument.path() : path));
    if (kept != path || argument.is_input()) {
      argument = kept ? Argument{Role::linker_input, {"-x", "none", *kept}}
                      : Argument{Role::flag, {"-Qunused-arguments"}};
    }
    return {};
  }

  std::string next_object() { return scratch_ / cat(++objects_, ".o"); }

  Result<> link() {
    const bool compiles_hip = has_input(Role::hip_source) || it_.has("-fgpu-rdc");
    LinkInputs inputs(scratch_);
    for (Argument& argument : it_.arguments) {
      if (argument.role == Role::kernel_source) {
        const std::string object = next_object();
        TRY(compile_kernel(argument, object));
        TRY(replace(argument, object, inputs));
      } else if (argument.role == Role::linker_input) {
        TRY(replace(argument, std::string(argument.path()), inputs));
      } else if (const auto archive = archive_named_by(argument)) {
        TRY(replace(argument, *archive, inputs));
      }
    }

    if (!inputs.device_objects.empty()) {
      const std::string stubs = TRY(compile_stubs(inputs));
      if (it_.goal == Goal::stubs)
        return write_file(it_.output.empty() ? "stubs.o" : it_.output,
                          as_bytes(TRY(read_file(stubs))));
      it_.arguments.insert(it_.arguments.begin(), {Role::linker_input, {stubs}});
      inputs_.clear();
    } else if (it_.goal == Goal::stubs) {
      return usage("--emit-stubs has no kernel to write stubs for",
                   "add the kernels as .s, .ll or device objects");
    }
    for (const std::string& alias : inputs.bundle_aliases())
      it_.arguments.push_back({Role::flag, {"-Xlinker", "--defsym=" + alias}});
    if (has_input(Role::hip_source) || it_.has("-fgpu-rdc")) TRY(prepare_for_hip());
    TRY(run(whole_command(/*links=*/true)));
    const std::string output = it_.output.empty() ? "a.out" : it_.output;
    TRY(settle_version(output));
    return compiles_hip || !inputs.device_objects.empty() ? check(output) : Result<>();
  }

  // Compiles the remaining sources, to learn what they declare, and gives the generated object.
  Result<std::string> compile_stubs(LinkInputs& inputs) {
    CompileOptions options = device_options();
    options.llvm_flags.clear();
    // The finished program is checked, with all its other kernels.
    if (it_.goal == Goal::link) options.checks = Checks::off;
    for (Source& object : inputs.device_objects)
      lower_version_label(object, toolchain_.release().newest_code_object_version());
    DeviceCode code =
        TRY(link_device_objects(inputs.device_objects, options, it_.targets, reporter_));
    kernel_targets_ = code.targets;
    if (code.newest_version > toolchain_.release().newest_code_object_version()) {
      warn("version-mismatch",
           cat("the kernels are code object v", code.newest_version, ", which HIP ",
               toolchain_.release().to_string(), " cannot load on a card"),
           cat("make them again with -mcode-object-version=",
               toolchain_.release().newest_code_object_version()));
    }
    for (Argument& argument : it_.arguments) {
      if (!argument.is_source()) continue;
      const std::string object = next_object();
      TRY(compile_host(argument, object, /*is_part_of_link=*/true));
      TRY(replace(argument, object, inputs));
    }

    const std::string bundle = scratch_ / "kernels.hipfb";
    TRY(write_file(bundle,
                   it_.has("--offload-compress") ? compress_bundle(code.bundle) : code.bundle));
    const bool serves_later_links = it_.goal == Goal::stubs || it_.has("-shared") ||
                                    it_.has("-r") || it_.has("--emit-static-lib");
    const Stubs stubs = TRY(write_stubs(code, bundle, inputs, serves_later_links));
    for (const Diagnostic& warning : stubs.warnings) report(warning);
    const std::string ir = scratch_ / "stubs.ll";
    const std::string object = scratch_ / "stubs.o";
    TRY(write_file(ir, as_bytes(cat("source_filename = \"stubs\"\n", stubs.ir))));
    TRY(run({toolchain_.clang(), "-w", "-O1", "-fPIC", "-fno-addrsig", "-c", ir, "-o", object}));
    return object;
  }

  Invocation it_;
  Toolchain toolchain_;
  TemporaryFolder scratch_;
  Reporter reporter_{it_.checks};
  std::vector<const Argument*> inputs_;
  std::vector<TargetId> kernel_targets_;
  Words hip_flags_;
  unsigned objects_ = 0;
};

}  // namespace

Result<> drive(Invocation invocation) {
  for (const Diagnostic& note : invocation.notes) report(note);
  Toolchain toolchain = TRY(Toolchain::find(invocation.choices));
  TemporaryFolder scratch = TRY(TemporaryFolder::create());
  // clang leaves its own files behind when it is interrupted.
  setenv("TMPDIR", (scratch / "").c_str(), /*overwrite=*/1);
  return Driver(std::move(invocation), std::move(toolchain), std::move(scratch)).drive();
}

}  // namespace wavekiln::cc
