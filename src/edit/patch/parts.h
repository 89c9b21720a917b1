// A code object as named parts, in a form that is equal wherever only addresses differ.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "edit/disasm/outline.h"

namespace wavekiln {

struct Part {
  std::map<std::string, std::string> figures;
  std::string text;

  bool operator==(const Part&) const = default;
};

// Keyed by kind and symbol. A kernel's text has its descriptor, its metadata and its code.
using Parts = std::map<std::pair<std::string, std::string>, Part>;

// With any kernels given, only those and what they use.
Parts parts_of(disasm::Outline outline, std::span<const std::string> kernels,
               disasm::Dictionaries& dictionaries);

}  // namespace wavekiln
