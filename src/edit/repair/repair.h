// `check --fix`: puts the waits and wait states that assembly lacks into its text.
#pragma once

#include "edit/patch/replacement.h"
#include "support/known_findings.h"

namespace wavekiln {

struct Repaired {
  std::string text;
  unsigned instructions = 0;  // That were inserted.
};

// Known findings are left as they are, and so is any that is not at a line of this text.
Result<Repaired> repair(const Source& source, const SourceOptions& options,
                        std::span<const std::string> kernels, const KnownFindings& known);

}  // namespace wavekiln
