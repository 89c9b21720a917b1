#include "build/cc/link.h"

#include "build/cc/stubs.h"
#include "formats/container/compression.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

using Role = Argument::Role;

class Linker {
 public:
  Linker(Invocation& invocation, Compiler& compiler) : it_(invocation), compiler_(compiler) {}

  Result<> link() {
    const bool compiles_hip = it_.has(Role::hip_source) || it_.has("-fgpu-rdc");
    LinkInputs inputs(scratch_);
    for (Argument& argument : it_.arguments) {
      if (argument.role == Role::kernel_source) {
        const std::string object = compiler_.next_object();
        TRY(compiler_.compile_kernel(argument, object));
        TRY(replace(argument, object, inputs));
      } else if (is_older_hip_library(argument)) {
        argument = {Role::flag, {"-Qunused-arguments"}};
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
    } else if (it_.goal == Goal::stubs) {
      return usage("--emit-stubs has no kernel to write stubs for",
                   "add the kernels as .s, .ll or device objects");
    }
    for (const std::string& alias : inputs.bundle_aliases())
      it_.arguments.push_back({Role::flag, {"-Xlinker", "--defsym=" + alias}});
    // Not every clang asks for this note, whose segment `patch` needs for code that has grown.
    if (it_.has("-shared"))
      it_.arguments.insert(it_.arguments.begin(), {Role::flag, {"-Wl,--build-id"}});
    if (it_.has(Role::hip_source) || it_.has("-fgpu-rdc")) TRY(compiler_.prepare_for_hip());
    TRY(run_clang(compiler_.whole_command(/*links=*/true)));
    const std::string output = it_.output.empty() ? "a.out" : it_.output;
    TRY(compiler_.settle_version(output));
    return compiles_hip || !inputs.device_objects.empty() ? compiler_.check(output) : Result<>();
  }

 private:
  // CMake's package of the system's HIP names its library, which does not suit the bundled headers.
  [[nodiscard]] bool is_older_hip_library(const Argument& argument) const {
    return toolchain_.is_bundled() && argument.role == Role::linker_input &&
           std::filesystem::path(argument.path())
               .filename()
               .string()
               .starts_with("libamdhip64.so.5");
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

  // Compiles the remaining sources, to learn what they declare, and gives the generated object.
  Result<std::string> compile_stubs(LinkInputs& inputs) {
    CompileOptions options = compiler_.device_options();
    options.llvm_flags.clear();
    // The finished program is checked, with all its other kernels.
    if (it_.goal == Goal::link) options.checks = Checks::off;
    for (Source& object : inputs.device_objects)
      lower_version_label(object, toolchain_.release().newest_code_object_version());
    DeviceCode code =
        TRY(link_device_objects(inputs.device_objects, options, it_.targets, compiler_.reporter()));
    compiler_.follow_targets(code.targets);
    if (code.newest_version > toolchain_.release().newest_code_object_version()) {
      warn("version-mismatch",
           cat("the kernels are code object v", code.newest_version, ", which HIP ",
               toolchain_.release().to_string(), " cannot load on a card"),
           cat("make them again with -mcode-object-version=",
               toolchain_.release().newest_code_object_version()));
    }
    for (Argument& argument : it_.arguments) {
      if (!argument.is_source()) continue;
      const std::string object = compiler_.next_object();
      TRY(compiler_.compile_host(argument, object, /*is_part_of_link=*/true));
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
    TRY(run_clang(
        {toolchain_.clang(), "-w", "-O1", "-fPIC", "-fno-addrsig", "-c", ir, "-o", object}));
    return object;
  }

  Invocation& it_;
  Compiler& compiler_;
  const Toolchain& toolchain_ = compiler_.toolchain();
  const TemporaryFolder& scratch_ = compiler_.scratch();
};

}  // namespace

Result<> link(Invocation& invocation, Compiler& compiler) {
  return Linker(invocation, compiler).link();
}

}  // namespace wavekiln::cc
