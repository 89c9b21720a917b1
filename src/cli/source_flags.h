// -I, -D and -Wa, for the commands that take sources.
#pragma once

#include "cli/command.h"
#include "support/program.h"

namespace wavekiln::cli {

class SourceFlags {
 public:
  void describe(std::vector<Option>& options);
  // As CompileOptions::hip_flags.
  [[nodiscard]] Result<Words> for_clang() const;

 private:
  Words include_folders_;
  Words macros_;
  Words for_tools_;
};

}  // namespace wavekiln::cli
