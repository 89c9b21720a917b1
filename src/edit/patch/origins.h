// Tells which instruction of a function each of its edited copy was.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "edit/disasm/dictionary.h"
#include "formats/object/code_object.h"

namespace wavekiln {

struct ListedCode {
  std::vector<std::uint64_t> addresses;
  std::vector<std::string_view> texts;

  ListedCode(const CodeObject& object, std::uint64_t address, std::uint64_t size,
             disasm::Dictionary& dictionary);
};

// For each instruction after an edit, the index of the one that it was before. A new one has none.
std::vector<std::optional<std::size_t>> origins_of(const ListedCode& before,
                                                   const ListedCode& after);

}  // namespace wavekiln
