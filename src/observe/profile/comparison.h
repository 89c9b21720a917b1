// Which of two runs the model expects to be faster, and why.
#pragma once

#include "observe/profile/kernel_profile.h"

namespace wavekiln::profile {

struct ProfiledRun {
  std::string name;
  std::vector<KernelProfile> kernels;  // At least one.

  [[nodiscard]] double microseconds() const;
};

// There is no final newline.
std::string comparison_text(const std::array<ProfiledRun, 2>& runs);
llvm::json::Object comparison_as_json(const std::array<ProfiledRun, 2>& runs);

}  // namespace wavekiln::profile
