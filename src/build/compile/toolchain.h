// The outside programs and files that compiling HIP takes: a clang, HIP's headers and library, and
// the device libraries.
//
// Those of ROCm 5 predate clang 22 and the newest targets. Two small things bridge the gap: a
// header with what clang has dropped since, and generated control libraries for the targets and
// versions that are missing.
#pragma once

#include <algorithm>
#include <filesystem>
#include <span>

#include "formats/target/target_id.h"
#include "support/program.h"
#include "support/temporary_folder.h"

namespace wavekiln {

// The folder with the programs of an LLVM build or installation.
Result<std::string> llvm_tools_in(const std::filesystem::path& llvm);

// That of `llvm`, or if that is empty, of LLVM 22.
Result<std::string> find_clang(const std::filesystem::path& llvm);

// Naming that one with -isystem puts it before the C++ headers, which then cannot find the C ones.
bool is_system_include_folder(const std::filesystem::path& folder);

struct HipRelease {
  int major = 0, minor = 0, patch = 0;

  auto operator<=>(const HipRelease&) const = default;
  [[nodiscard]] std::string to_string() const;
  // What its runtime can load.
  [[nodiscard]] int newest_code_object_version() const;
  [[nodiscard]] bool reads_compressed_bundles() const { return *this >= HipRelease{6, 2}; }
};

// That of the first ROCm on this machine that has this major version.
std::optional<HipRelease> installed_release(int major);

struct HipRequest {
  std::span<const TargetId> targets;
  int version = 0;
  Words flags;  // The user's own, which are only looked at.

  [[nodiscard]] bool has(std::string_view flag) const {
    return std::ranges::count(flags, flag) != 0;
  }
};

class Toolchain {
 public:
  // Empty ones are searched for.
  struct Choices {
    std::filesystem::path llvm, rocm, device_libs;
  };

  static Result<Toolchain> find(const Choices& choices);

  [[nodiscard]] const std::string& clang() const { return clang_; }
  [[nodiscard]] const HipRelease& release() const { return release_; }
  // A code object version that the runtime loads and that suits the targets.
  [[nodiscard]] int usual_version(std::span<const TargetId> targets) const;

  // The start of every command line.
  [[nodiscard]] Words driver() const;
  // For HIP sources. They hold for as long as `scratch` does.
  [[nodiscard]] Result<Words> compile_flags(const HipRequest& request,
                                            const TemporaryFolder& scratch) const;
  // A folder that has all the libraries for those targets. It too holds as long as `scratch`.
  [[nodiscard]] Result<std::string> device_libs(const HipRequest& request,
                                                const TemporaryFolder& scratch) const;
  [[nodiscard]] Words link_flags() const;
  // Whether the headers are wavekiln's own copy, so that the system's HIP library is too old.
  [[nodiscard]] bool is_bundled() const { return is_bundled_; }

 private:
  std::string clang_;
  std::filesystem::path root_;
  HipRelease release_;
  bool is_bundled_ = false;
  std::vector<std::string> device_libs_;  // Where to look, best first.
};

}  // namespace wavekiln
