// Whether each kernel, with all that it may call, keeps to the registers that its descriptor
// grants.
#pragma once

#include <string>
#include <vector>

#include "disasm/outline.h"
#include "object/register_grant.h"

namespace wavekiln {

struct Overflow {
  KernelMetadata kernel;
  RegisterCounts used;
  RegisterCounts granted;
  Diagnostic diagnostic;  // Names the first instruction that goes too far.
};

std::vector<Overflow> find_overflows(disasm::Outline& outline, disasm::Dictionaries& dictionaries);

// Raises the descriptor and the metadata, and adds a note that says what it costs.
Result<> fit_registers(disasm::Outline& outline, const Overflow& overflow,
                       std::vector<Diagnostic>& notes);

}  // namespace wavekiln
