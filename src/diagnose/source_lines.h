#pragma once

#include <span>

#include "diagnose/finding.h"
#include "formats/object/code_object.h"
#include "support/assembly_lines.h"

namespace wavekiln {

// Gives each finding its source line: in the assembly that the code was just made from, since that
// is the text to correct, or else by the object's debug information.
void add_source_lines(Findings& findings, const CodeObject& object,
                      std::span<const AssemblyLines* const> assemblies = {});

}  // namespace wavekiln
