#pragma once

#include <vector>

#include "diagnose/finding.h"
#include "edit/disasm/outline.h"

namespace wavekiln {

// Raises the descriptor and the metadata to what a register-overflow finding says is needed, and
// adds a note that says what it costs.
Result<> fit_registers(disasm::Outline& outline, const Finding& overflow,
                       const RegisterCounts& needed, std::vector<Diagnostic>& notes);

}  // namespace wavekiln
