// Where the device code of two files differs, so that `compare` runs what was edited.
#pragma once

#include <set>

#include "formats/target/target_id.h"
#include "support/program.h"

namespace wavekiln::cli {

class CodeChanges {
 public:
  // There are none if either file has no device code of its own, or they have no target in common.
  static Result<CodeChanges> between(const std::string& first, const std::string& second);

  // One for each target whose code differs. If none does, one empty id, for the usual choice.
  [[nodiscard]] Result<Words> emulators() const;
  // These fail if the runs could not have shown any of the changes.
  [[nodiscard]] Result<> check_is_seen_by(const std::string& device) const;
  [[nodiscard]] Result<> check_was_run(const std::set<std::string>& kernels) const;

 private:
  std::vector<TargetId> held_;
  std::vector<TargetId> changed_;
  std::set<std::string> kernels_;
  bool is_only_in_kernels_ = true;
};

}  // namespace wavekiln::cli
