// Inputs may say which target and code object version they are for, and so may the caller. These
// functions find the one answer that suits them all, or name the two that disagree.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "build/compile/job.h"
#include "formats/target/target_id.h"

namespace wavekiln {

// What one input says of itself.
struct Claims {
  std::string input;
  std::optional<TargetId> target;
  bool can_retarget = false;  // IR can; assembly and objects cannot.
  int version = 0;            // Declared or implied; 0 if neither.
  // The versions under which it would still be right. Version 5 moved the hidden arguments, and
  // version 3 counts as 4, from which it is made.
  int oldest_version = 4;
  int newest_version = 6;

  // For code that depends on where its version puts the hidden arguments.
  void tie_to_argument_layout();
};

Result<TargetId> settle_target(const Job& job, std::span<const Claims> claims);
Result<int> settle_version(const Job& job, const TargetId& target, std::span<const Claims> claims);

}  // namespace wavekiln
