#include "isa/opcode.h"

#include <algorithm>
#include <iterator>

namespace wavekiln::isa {
namespace {

// Offsets need no relocations, as pointers would.
struct Name {
  std::uint16_t offset;
  std::uint8_t size;
};

// The names are in alphabetical order.
#include "isa/opcode_table.inc"

std::string_view text_of(Name name) { return {&name_text[name.offset], name.size}; }

}  // namespace

const OpcodeInfo& info_of(Opcode opcode) { return infos[static_cast<std::size_t>(opcode)]; }

std::string_view name_of(Opcode opcode) { return text_of(names[static_cast<std::size_t>(opcode)]); }

std::optional<Opcode> opcode_named(std::string_view name) {
  const Name* found = std::ranges::lower_bound(names, name, {}, text_of);
  if (found == std::end(names) || text_of(*found) != name) return std::nullopt;
  return static_cast<Opcode>(found - names);
}

}  // namespace wavekiln::isa
