#include <sys/stat.h>

#include <cstdio>

#include "cli/command.h"
#include "cli/compile_flags.h"
#include "cli/source_flags.h"
#include "formats/target/vendor.h"
#include "support/depfile.h"
#include "support/file.h"
#include "support/program.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

class Build final : public Command {
 public:
  Description describe() override {
    Description description{
        "build",
        "Compile and link HIP, OpenCL C, MLIR, LLVM IR, assembly or device objects into code that "
        "loads",
        {
            {"SOURCES", "FILE...", &inputs_,
             ".hip, .cl, .mlir, .ll, .bc, .s, .ptx or relocatable .o files", required},
            {"-o,--output", "FILE", &output_,
             "Where to write; '-' is stdout, the default for text"},
            {"--target", "ID", &options_.more_targets,
             "gfx906, gfx90a:xnack-, gfx11-generic, sm_90, spirv, ...; several give a bundle"},
            {"--format", "NAME", &format_,
             "bin, isa, llvm, obj, fatbin or exe (default bin, and for NVIDIA fatbin)"},
            {"--kernel", "NAME", &options_.kernels, "Make this ordinary IR function a kernel"},
            {"--code-object-version", "N", &options_.code_object_version,
             "3 to 6 (default: the input's, else the most widely loaded)"},
            {"-g", "", &wants_debug_info_,
             "Keep source lines and variables, for reports and the debugger"},
            {"--mllvm", "FLAG", &options_.llvm_flags, "Pass a flag to LLVM; also written -mllvm"},
            {"--hip-flag", "FLAG", &options_.hip_flags,
             "Pass any other flag to clang: --hip-flag=-std=c++20"},
            {"--rocm-path", "DIR", &rocm_, "The ROCm whose HIP headers to use"},
            {"--llvm", "DIR", &llvm_, "Compile and assemble with this LLVM build"},
            {"--depfile", "FILE", &depfile_, "Write the files that were read, for Make or Ninja"},
            {"--strict", "", &is_strict_, "Fail on any error that `wavekiln check` would report"},
            {"--no-check", "", &skips_checks_,
             "Look only for what would stop the code from loading"},
        },
        R"(Examples:
  wavekiln build saxpy.ll --target gfx906 -o saxpy.hsaco
  wavekiln build kernel.hip --target gfx942 --format isa -o kernel.s
  wavekiln build kernel.s -o kernel.hsaco
  wavekiln build a.ll b.bc --target gfx900 --target gfx942 -o both.hipfb
  wavekiln build plain.ll --kernel saxpy --target gfx906 --format isa
  wavekiln build kernels.mlir --target sm_80 --target sm_90 -o kernels.fatbin
  wavekiln build program.mlir --target gfx942 --format exe -o program)"};
    source_flags_.describe(description.options);
    flags_.describe(description.options, "--device-format");
    return description;
  }

  Result<> run() override {
    const bool is_nvidia = !options_.more_targets.empty() &&
                           vendor_of(options_.more_targets.front()) == Vendor::nvidia;
    if (format_.empty()) format_ = is_nvidia ? "fatbin" : "bin";
    options_.format = TRY(parse_format(format_));
    TRY(flags_.apply(options_));
    if (options_.format == Format::llvm && output_.ends_with(".bc"))
      options_.format = Format::bitcode;
    if (is_strict_ && skips_checks_)
      return usage_error("--strict and --no-check contradict each other", "leave out one");
    if (is_strict_ || skips_checks_) options_.checks = is_strict_ ? Checks::strict : Checks::off;
    options_.rocm = rocm_;
    options_.llvm = llvm_;
    if (wants_debug_info_) options_.hip_flags.insert(options_.hip_flags.begin(), "-g");
    append(options_.hip_flags, TRY(source_flags_.for_clang()));
    if (output_.empty() && options_.format != Format::isa && options_.format != Format::llvm) {
      return usage_error("a binary needs a file to go to", "add -o FILE");
    }
    if (!depfile_.empty() && (output_.empty() || output_ == "-"))
      return needs_other_option("--depfile", "-o FILE");
    std::vector<Source> sources;
    for (const std::string& input : inputs_) sources.push_back(TRY(read_source(input)));
    TRY(protect(inputs_));
    TRY(protect(flags_.files()));

    const Binary binary = TRY(compile(sources, options_));
    TRY(protect(binary.dependencies));
    std::fputs(binary.log.c_str(), stderr);
    report(binary.warnings);
    if (!depfile_.empty()) TRY(write_depfile(binary));
    if (!output_.empty() && output_ != "-") return write_output(binary);
    std::fwrite(binary.bytes.data(), 1, binary.bytes.size(), stdout);
    return {};
  }

 private:
  [[nodiscard]] Result<> protect(std::span<const std::string> files) const {
    return refuse_to_overwrite(files, std::array{output_, depfile_});
  }

  [[nodiscard]] Result<> write_output(const Binary& binary) const {
    if (options_.format != Format::exe) return write_file(output_, binary);
    const mode_t mask = umask(0);
    umask(mask);
    OutputFile output = TRY(OutputFile::create(output_, 0777 & ~mask));
    TRY(output.write(binary));
    return output.finish();
  }

  [[nodiscard]] Result<> write_depfile(const Binary& binary) const {
    Words files = inputs_;
    append(files, binary.dependencies);
    return write_file(depfile_, as_bytes(make_rule(escaped_for_make(output_), files)));
  }

  std::vector<std::string> inputs_;
  std::string output_;
  std::string format_;
  std::string rocm_;
  std::string llvm_;
  SourceFlags source_flags_;
  std::string depfile_;
  bool wants_debug_info_ = false;
  bool is_strict_ = false;
  bool skips_checks_ = false;
  CompileFlags flags_;
  CompileOptions options_;
};

}  // namespace

std::unique_ptr<Command> build_command() { return std::make_unique<Build>(); }

}  // namespace wavekiln::cli
