// A code object's sections, symbols and relocations, all at addresses: the step between ELF and an
// outline. A relocatable object's sections are given addresses here.
#pragma once

#include <map>
#include <unordered_set>

#include "edit/disasm/outline.h"

namespace wavekiln::disasm {

using Address = std::uint64_t;

struct Link {
  std::uint32_t type = 0;
  Address target = 0;
  std::string symbol;  // If it has one, the target is an addend.
  // An absolute type with either of these two is the target's distance from there.
  std::optional<Address> get_pc;
  std::optional<Address> origin;
  std::int64_t addend = 0;
  bool is_negated = false;
};

// One of the outline's sections, while it still has addresses.
struct Area {
  Address start = 0;
  Address end = 0;
  std::uint64_t alignment = 1;
  ByteView bytes;
  std::multimap<Address, Label> labels;
  std::map<Address, Piece> pieces;
  Section section;

  // The piece that holds the address, with its start.
  [[nodiscard]] auto piece_at(Address address) {
    return std::prev(pieces.upper_bound(std::max(address, start)));
  }
};

struct Layout {
  std::map<Address, Area> areas;
  std::map<Address, Link> links;
  std::unordered_set<std::string> names;

  // Also fills in what the outline has besides sections. Its summary has to be there already.
  static Result<Layout> read(ByteView object, Outline& outline);

  // The one that holds the address, or else the nearest. There has to be one.
  Area& area_near(Address address);
  // Empty unless a section has them all.
  ByteView bytes_at(Address address, std::uint64_t size);
  // The name, with a number after it if it has been claimed before.
  std::string claim_name(const std::string& name);
};

Diagnostic cannot_list(std::string_view object_name, std::string_view reason);

}  // namespace wavekiln::disasm
