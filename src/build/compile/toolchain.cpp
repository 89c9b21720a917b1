#include "build/compile/toolchain.h"

#include <algorithm>

#include "build/compile/control_libraries.h"
#include "build/compile/device_libs_path.h"
#include "support/file.h"
#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

constexpr const char* system_root = "/usr";

Diagnostic missing(std::string rule, std::string message, std::string fix,
                   std::string detail = "") {
  return {Status::invalid_argument, std::move(rule), std::move(message), std::move(fix),
          std::move(detail)};
}

std::optional<HipRelease> release_in(const fs::path& root) {
  const Result<std::string> header = read_file(root / "include/hip/hip_version.h");
  if (!header) return std::nullopt;
  const auto number = [&](std::string_view part) {
    const std::string start = cat("#define HIP_VERSION_", part);
    for (const std::string_view line : split(header.value(), '\n')) {
      if (line.starts_with(start))
        return parse_number<int>(trim(line.substr(start.size()))).value_or(0);
    }
    return 0;
  };
  return HipRelease{number("MAJOR"), number("MINOR"), number("PATCH")};
}

std::vector<fs::path> rocm_roots(const Toolchain::Choices& choices) {
  if (!choices.rocm.empty()) return {choices.rocm};
  std::vector<fs::path> roots{environment("ROCM_PATH"), environment("HIP_PATH"), "/opt/rocm"};
  std::erase(roots, fs::path());
  // Current programs need headers that ROCm 5 lacks.
  const bool is_system_old = release_in(system_root).value_or(HipRelease()).major < 6;
  // Another LLVM may be too old to read the bundled libraries.
  if (is_system_old && choices.llvm.empty()) roots.push_back(bundled_rocm());
  roots.emplace_back(system_root);
  return roots;
}

}  // namespace

Result<std::string> find_clang(const fs::path& llvm) {
  const std::string chosen =
      fs::path(llvm.empty() ? WAVEKILN_LLVM_TOOLS : TRY(llvm_tools_in(llvm))) / "clang";
  if (file_exists(chosen)) return chosen;
  if (!llvm.empty()) {
    return missing("no-compiler", cat("there is no clang in ", quote(llvm.string())),
                   "build it with LLVM_ENABLE_PROJECTS='clang;lld'");
  }
  if (auto found = find_program("clang-22")) return std::move(*found);
  return missing("no-compiler",
                 cat("HIP needs clang 22, which is neither ", quote(chosen), " nor on the PATH"),
                 "install clang-22 and clang-tools-22, or give an LLVM with --llvm");
}

bool is_system_include_folder(const fs::path& folder) {
  std::error_code ignored;
  return fs::equivalent(folder, fs::path(system_root) / "include", ignored);
}

Result<std::string> llvm_tools_in(const fs::path& llvm) {
  for (const fs::path& folder : {llvm / "bin", llvm}) {
    const auto has = [&](const char* tool) { return file_exists(folder / tool); };
    if (has("clang") || has("llvm-mc") || has("llc")) return fs::absolute(folder).string();
  }
  return missing("no-compiler", cat(quote(llvm.string()), " holds no LLVM"),
                 "give --llvm a build or install folder that has bin/clang or bin/llvm-mc");
}

std::optional<HipRelease> installed_release(int major) {
  for (const fs::path& root : rocm_roots({})) {
    if (const auto release = release_in(root); release && release->major == major) return release;
  }
  return std::nullopt;
}

std::string HipRelease::to_string() const { return cat(major, '.', minor, '.', patch); }

int HipRelease::newest_code_object_version() const {
  if (*this >= HipRelease{6, 3}) return 6;
  return major >= 6 ? 5 : 4;
}

Result<Toolchain> Toolchain::find(const Choices& choices) {
  Toolchain found;
  found.clang_ = TRY(find_clang(choices.llvm));
  std::string tried;
  for (const fs::path& root : rocm_roots(choices)) {
    if (const auto release = release_in(root)) {
      found.root_ = fs::weakly_canonical(root);
      found.release_ = *release;
      found.is_bundled_ = root == bundled_rocm();
      const bool brings_libraries =
          !choices.rocm.empty() ||
          (found.is_bundled_ && environment("HIP_DEVICE_LIB_PATH").empty());
      found.device_libs_ = device_libs_folders(choices.device_libs, brings_libraries ? root : "");
      return found;
    }
    tried += cat("looked for ", (root / "include/hip/hip_version.h").string(), '\n');
  }
  return missing("no-hip-headers", "HIP's headers were not found",
                 "install ROCm or libamdhip64-dev, or give ROCm's folder with --rocm-path", tried);
}

int Toolchain::usual_version(std::span<const TargetId> targets) const {
  const auto count_with = [&](auto feature) {
    return std::ranges::count_if(targets, feature, &TargetId::processor);
  };
  // Only version 6 records the size of a kernel's clusters.
  int version = std::min(release_.newest_code_object_version(),
                         count_with(&Processor::has_clusters) != 0 ? 6 : 5);
  // From version 5 on, LLVM 22's functions look for the apertures at a null address.
  if (count_with(&Processor::has_aperture_registers) != std::ssize(targets)) version = 4;
  for (const TargetId& target : targets)
    version = std::max(version, target.processor->oldest_code_object_version());
  return version;
}

Words Toolchain::driver() const {
  Words words{clang_, "--driver-mode=g++", "--start-no-unused-arguments",
              cat("--rocm-path=", root_.string()), cat("--hip-version=", release_.to_string())};
  // clang would let the variable beat --rocm-path.
  if (!environment("HIP_PATH").empty()) words.push_back(cat("--hip-path=", root_.string()));
  words.emplace_back("--end-no-unused-arguments");
  return words;
}

Result<std::string> Toolchain::device_libs(const HipRequest& request,
                                           const TemporaryFolder& scratch) const {
  const std::string installed =
      TRY(find_device_libs(device_libs_, "HIP needs ROCm's device libraries, but they"));
  return complete_device_libs(installed, request, clang_, scratch);
}

Result<Words> Toolchain::compile_flags(const HipRequest& request,
                                       const TemporaryFolder& scratch) const {
  Words flags{"--start-no-unused-arguments",
              cat("--rocm-device-lib-path=", TRY(device_libs(request, scratch))),
              cat("-mcode-object-version=", request.version), "-include",
              installed_path("share/wavekiln/older_hip.h")};
  if (request.has("-mwavefrontsize64")) flags.emplace_back("-DWAVEKILN_WAVE64");
  // clang would search it after /usr/include, where another HIP may be.
  if (!is_system_include_folder(root_ / "include")) append(flags, {"-isystem", root_ / "include"});
  for (const TargetId& target : request.targets)
    flags.push_back("--offload-arch=" + target.to_string());
  flags.emplace_back("--end-no-unused-arguments");
  return flags;
}

Words Toolchain::link_flags() const {
  Words flags{"--start-no-unused-arguments", "--hip-link"};
  if (!is_system_include_folder(root_ / "include")) {
    append(flags, {"-L", root_ / "lib"});
    // The bundled library is the emulator's, which must not take the place of a card's.
    if (!is_bundled_) append(flags, {"-Xlinker", "-rpath", "-Xlinker", root_ / "lib"});
  }
  append(flags, {"-lamdhip64", "-pthread", "--end-no-unused-arguments"});
  return flags;
}

}  // namespace wavekiln
