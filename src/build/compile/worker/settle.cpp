#include "build/compile/worker/settle.h"

#include <algorithm>

#include "build/compile/worker/report.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {

void Claims::tie_to_argument_layout() {
  oldest_version = version == 3 ? 4 : std::min(version, 5);
  newest_version = version < 5 ? oldest_version : 6;
}

Result<TargetId> settle_target(const Job& job, std::span<const Claims> claims) {
  std::optional<TargetId> settled;
  std::string chooser = "the requested target is";
  if (!job.target.empty()) settled = TRY(TargetId::parse(job.target));

  // IR has a say only if nothing else does.
  for (const bool retargetable : {false, true}) {
    if (retargetable && settled) break;
    for (const Claims& claim : claims) {
      if (!claim.target || claim.can_retarget != retargetable) continue;
      const auto combined = settled ? combine(*settled, *claim.target) : claim.target;
      if (settled && !combined) {
        return compile_error("target-mismatch",
                             cat(quote(claim.input), " is for ", claim.target->to_string(),
                                 ", but ", chooser, ' ', settled->to_string()),
                             "build it for its own target, or make it again for the other");
      }
      if (!settled) chooser = cat(quote(claim.input), " is for");
      settled = combined;
    }
  }
  if (settled) return *settled;
  return no_target(job.inputs.front().name);
}

Result<int> settle_version(const Job& job, const TargetId& target, std::span<const Claims> claims) {
  const int oldest = target.processor->oldest_code_object_version();
  int version = job.code_object_version == 3 ? 4 : job.code_object_version;
  if (version != 0 && version < oldest) {
    return Diagnostic{Status::invalid_argument, "version-mismatch",
                      cat(target.processor->name, " needs code object version ", oldest),
                      "leave out --code-object-version"};
  }

  if (version == 0) {
    // The newest that is claimed, unless another input cannot follow it there.
    int ceiling = 6;
    for (const Claims& claim : claims) {
      version = std::max(version, claim.version);
      ceiling = std::min(ceiling, claim.newest_version);
    }
    version = std::max(std::min(version, ceiling), oldest);
  }

  for (const Claims& claim : claims) {
    if (version >= claim.oldest_version && version <= claim.newest_version) continue;
    return compile_error(
        "version-mismatch",
        cat(quote(claim.input), " is written for code object v", claim.version,
            " and would be wrong in the v", version, " that this build needs"),
        cat("make it again as v", version,
            claim.version < 3 ? "" : cat(", or build everything as v", claim.version)));
  }
  const bool was_version3 = std::ranges::count(claims, 3, &Claims::version) != 0;
  return job.code_object_version == 3 ||
                 (job.code_object_version == 0 && was_version3 && version == 4)
             ? 3
             : version;
}

}  // namespace wavekiln
