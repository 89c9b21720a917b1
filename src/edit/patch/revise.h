#pragma once

#include <span>

#include "edit/disasm/dictionary.h"
#include "edit/patch/replacement.h"

namespace wavekiln {

struct Reviser {
  bool fit_registers = false;
  bool force = false;
  std::vector<Diagnostic> notes;
  disasm::Dictionaries dictionaries;

  // What a code object becomes, checked against the loader's rules and against what it was.
  Result<Bytes> revise(const CodeObject& old, std::span<const Replacement* const> replacements);
  // For a target that a bundle did not have, beside `sibling`.
  Result<Bytes> admit(const CodeObject& sibling, const Replacement& replacement);
};

}  // namespace wavekiln
