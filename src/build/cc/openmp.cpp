#include "build/cc/openmp.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "build/cc/compiler.h"
#include "build/cc/link_inputs.h"
#include "support/program.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

namespace fs = std::filesystem;
using Role = Argument::Role;

bool has_device_runtime(const fs::path& llvm) {
  std::error_code ignored;
  for (const char* folder : {"lib", "lib/amdgcn-amd-amdhsa"}) {
    for (const auto& file : fs::directory_iterator(llvm / folder, ignored)) {
      if (file.path().filename().string().starts_with("libomptarget-amdgpu")) return true;
    }
  }
  return false;
}

// The one that would compile HIP, and unless that was chosen, the others that are installed.
std::vector<fs::path> candidates(const Invocation& invocation, const Toolchain& toolchain) {
  std::error_code ignored;
  std::vector<fs::path> roots{
      fs::canonical(toolchain.clang(), ignored).parent_path().parent_path()};
  if (!invocation.choices.llvm.empty()) return roots;
  roots.emplace_back("/opt/rocm/llvm");
  // clang has taken --offload-arch for OpenMP since version 15.
  for (int version = LLVM_VERSION_MAJOR; version >= 15; --version) {
    const fs::path root = cat("/usr/lib/llvm-", version);
    if (root != roots.front()) roots.push_back(root);
  }
  return roots;
}

Result<fs::path> find_llvm(const Invocation& invocation, const Toolchain& toolchain) {
  Diagnostic error{
      Status::not_supported, "no-openmp-runtime",
      "the program has OpenMP target regions, and no clang here has OpenMP's runtime for AMD GPUs",
      "install clang-19, clang-tools-19, lld-19 and libomp-19-dev, or name such an LLVM with "
      "--llvm; "
      "without --offload-arch, the regions run on the host"};
  for (const fs::path& root : candidates(invocation, toolchain)) {
    if (!file_exists(root / "bin/clang")) continue;
    if (has_device_runtime(root)) return root;
    error.detail += cat("looked in ", (root / "lib").string(), '\n');
  }
  return error;
}

// C++ counts as HIP elsewhere, as it does for hipcc. clang cannot offload in both ways at once.
Result<Words> as_plain_source(const Argument& source) {
  if (source.role == Role::other_source) return source.words;
  const fs::path extension = fs::path(source.path()).extension();
  if (source.role == Role::hip_source && extension != ".hip" && extension != ".cu") {
    Words words = source.words;
    std::ranges::replace(words.begin(), words.end() - 1, "hip", "c++");
    return words;
  }
  return Diagnostic{Status::not_supported, "unsupported",
                    cat("one command cannot compile both OpenMP target regions and the kernels of ",
                        quote(source.path())),
                    "keep the regions in files of their own, and compile each kind with -c"};
}

}  // namespace

Result<bool> offloads_openmp(const Invocation& invocation, Compiler& compiler) {
  const bool has_openmp = invocation.has("-fopenmp") || !invocation.values_of("-fopenmp=").empty();
  if (!has_openmp || invocation.targets.empty()) return false;
  const llvm::Regex region(
      R"((pragma +omp +|omp *:: *directive *\( *)(begin +)?(declare +)?target)");
  LinkInputs objects(compiler.scratch());
  for (const Argument& input : invocation.arguments) {
    if (input.role == Role::linker_input) TRY(objects.add(input.path(), input.path()));
    const bool is_source = input.role == Role::hip_source || input.role == Role::other_source;
    if (is_source && region.match(TRY(compiler.preprocess(input)))) return true;
  }
  return std::ranges::any_of(objects.undefined,
                             [](const auto& symbol) { return symbol.first.starts_with("__tgt_"); });
}

Result<> offload_openmp(const Invocation& invocation, Compiler& compiler) {
  Toolchain::Choices choices = invocation.choices;
  choices.llvm = TRY(find_llvm(invocation, compiler.toolchain()));
  const Toolchain toolchain = TRY(Toolchain::find(choices));
  // OpenMP's runtime takes the arguments of a launch as version 5 lays them out.
  const int version = invocation.version != 0 ? invocation.version : 5;
  Words command{toolchain.clang(), "--driver-mode=g++", "-Qunused-arguments",
                cat("-mcode-object-version=", version),
                cat("--rocm-device-lib-path=",
                    TRY(toolchain.device_libs({invocation.targets, version}, compiler.scratch())))};
  for (const TargetId& target : invocation.targets)
    command.push_back("--offload-arch=" + target.to_string());
  if (invocation.opt_level < 0) command.emplace_back("-O3");
  append(command, {"-Xlinker", "-rpath", "-Xlinker", choices.llvm / "lib"});
  for (const Argument& argument : invocation.arguments)
    append(command, argument.is_source() ? TRY(as_plain_source(argument)) : argument.words);
  if (invocation.goal == Goal::link) {
    // For the objects that were compiled as HIP.
    Words hip = compiler.toolchain().link_flags();
    std::erase(hip, "--hip-link");
    command.emplace_back("-Wl,--as-needed");
    append(command, hip);
  }
  if (!invocation.output.empty()) append(command, {"-o", invocation.output});
  return run_clang(command);
}

}  // namespace wavekiln::cc
