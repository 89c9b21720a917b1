#include "build/cc/driver.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "build/cc/link.h"
#include "build/cc/openmp.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

namespace fs = std::filesystem;
using Role = Argument::Role;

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
    if (inputs().empty()) return run_clang(compiler_.whole_command(/*links=*/false));
    TRY(copy_piped_inputs());
    const bool is_dash = it_.output == "-" && it_.goal != Goal::text;
    return is_dash || is_stream(it_.output) ? produce_into_stream() : produce();
  }

 private:
  [[nodiscard]] std::vector<const Argument*> inputs() const {
    std::vector<const Argument*> inputs;
    for (const Argument& argument : it_.arguments) {
      if (argument.is_input()) inputs.push_back(&argument);
    }
    return inputs;
  }

  Result<> produce() {
    if (TRY(offloads_openmp(it_, compiler_))) return offload_openmp(it_, compiler_);
    switch (it_.goal) {
      case Goal::link:
      case Goal::stubs: return link(it_, compiler_);
      case Goal::objects: return compile_each();
      default: return pass_on();
    }
  }

  // By way of a file, which can be checked, and which the linker may replace.
  Result<> produce_into_stream() {
    const std::string stream = it_.output == "-" ? "/dev/stdout" : it_.output;
    const bool names_target = !it_.values_of("-MT").empty() || !it_.values_of("-MQ").empty();
    if ((it_.has("-MD") || it_.has("-MMD")) && !names_target)
      it_.arguments.push_back({Role::side_output, {"-MQ", it_.output}});
    it_.output = scratch_ / "output";
    TRY(produce());
    if (!file_exists(it_.output)) return {};
    return write_file(stream, as_bytes(TRY(read_file(it_.output))));
  }

  // clang reads a HIP source once for the host and once for each target.
  Result<> copy_piped_inputs() {
    for (unsigned count = 0; Argument& argument : it_.arguments) {
      const std::string path = argument.path() == "-" ? "/dev/stdin" : argument.path();
      std::error_code ignored;
      if (!argument.is_input() || (argument.path() != "-" && !fs::is_fifo(path, ignored))) continue;
      const fs::path beside = fs::path(argument.path()).parent_path() / ".";
      const fs::path folder = scratch_ / cat("piped-", ++count);
      fs::create_directory(folder);
      argument.words.back() = folder / fs::path(argument.path()).filename();
      TRY(write_file(argument.path(), as_bytes(TRY(read_file(path)))));
      if (argument.is_source()) argument.words.insert(argument.words.begin(), {"-iquote", beside});
    }
    return {};
  }

  Result<> check_request() {
    Words paths;
    for (const Argument* input : inputs()) paths.push_back(input->path());
    Words outputs = it_.values_of("-MF");
    if (outputs.size() > 1) outputs = {outputs.back()};
    if (it_.goal != Goal::text || outputs != Words{it_.output}) outputs.push_back(it_.output);
    TRY(refuse_to_overwrite(paths, outputs));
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

  Result<> pass_on() {
    if (it_.has(Role::kernel_source)) {
      return usage("kernels in assembly or IR can only be compiled with -c, or linked",
                   "use `wavekiln build` for other formats");
    }
    if (it_.goal == Goal::device_code && it_.output.empty() &&
        (it_.version == 3 || it_.checks == Checks::strict)) {
      return usage("device code that is to be v3, or strictly checked, needs a file to go to",
                   "add -o FILE");
    }
    if (it_.has(Role::hip_source)) TRY(compiler_.prepare_for_hip());
    TRY(run_clang(compiler_.whole_command(/*links=*/false)));
    if (it_.goal != Goal::device_code) return {};
    TRY(compiler_.settle_version(it_.output));
    return compiler_.check(it_.output);
  }

  Result<> compile_each() {
    if (!it_.output.empty() && std::ranges::count_if(inputs(), &Argument::is_source) > 1) {
      return usage("with -c, one -o cannot name the objects of several sources",
                   "compile each by itself");
    }
    for (const Argument* input : inputs()) {
      const std::string object =
          !it_.output.empty() ? it_.output
                              : fs::path(input->path()).filename().replace_extension(".o").string();
      if (input->role == Role::kernel_source) {
        TRY(compiler_.compile_kernel(*input, object));
      } else if (input->is_source()) {
        TRY(compiler_.compile_host(*input, object, /*is_part_of_link=*/false));
        if (input->role == Role::hip_source) TRY(compiler_.check(object));
      } else {
        warn("usage", cat(quote(input->path()), " is not used, because -c does not link"),
             "leave it out");
      }
    }
    return {};
  }

  Invocation it_;
  Toolchain toolchain_;
  TemporaryFolder scratch_;
  Compiler compiler_{it_, toolchain_, scratch_};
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
