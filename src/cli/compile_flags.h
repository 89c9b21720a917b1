// The options that `build` and `run` share, since `run` builds an MLIR program first.
#pragma once

#include "build/compile/format_name.h"
#include "cli/command.h"
#include "wavekiln/compile.h"

namespace wavekiln::cli {

class CompileFlags {
 public:
  // `device_format` is the name of the option for that.
  // That the build reads.
  [[nodiscard]] const std::vector<std::string>& files() const { return mlir_.shared_libs; }
  void describe(std::vector<Option>& options, const std::string& device_format);
  Result<> apply(CompileOptions& options) const;

  bool operator==(const CompileFlags&) const = default;

 private:
  int opt_level_ = 3;
  std::string device_libs_;
  std::string toolkit_;
  std::string device_format_;
  MlirOptions mlir_;
  bool no_cache_ = false;
};

}  // namespace wavekiln::cli
