// The findings on edited code, less those that the original had too.
#pragma once

#include <span>

#include "diagnose/finding.h"
#include "edit/disasm/dictionary.h"
#include "edit/patch/replacement.h"

namespace wavekiln {

// Each is at its line in one of the edits, or else names the last of them. `old` may be null.
Findings faults_of_edit(const CodeObject& edited, const CodeObject* old,
                        std::span<const Replacement* const> edits,
                        disasm::Dictionaries& dictionaries);

}  // namespace wavekiln
