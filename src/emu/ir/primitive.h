// A *primitive* is what a micro-op does, apart from its operands: a semantic function applied to
// every lane, finding the addresses of a load, a branch. Each is one constant, which says what it
// is and what it touches, so that a pass need not recognise any of them.
#pragma once

#include <array>
#include <string_view>

#include "emu/ir/fusion.h"
#include "isa/opcode_info.h"

namespace wavekiln::emu {

enum class OpKind : u8 {
  compute,
  broadcast,  // Copies a scalar into every lane.
  locate,     // Finds and checks the address of each lane, and leaves them in state::access.
  transfer,   // Moves data to or from those addresses.
  probe,      // An observer's.
  barrier,
  skip,    // May go forward to a label of the same instruction.
  repeat,  // Goes back to one.
  label,   // Does nothing.
  branch,  // May go to the address in its first scalar.

  // Control never passes these.
  jump,  // To that address.
  computed_jump,
  exit,
};

// What a primitive reads or writes besides its operands. EXEC is not listed for those that merely
// keep to the active lanes, as nearly all that work on rows do.
using State = u16;
namespace state {
inline constexpr State exec = 1;
inline constexpr State scc = 1 << 1;
inline constexpr State m0 = 1 << 2;
inline constexpr State mode = 1 << 3;
inline constexpr State any_sgpr = 1 << 4;
inline constexpr State any_vgpr = 1 << 5;
inline constexpr State access = 1 << 6;
inline constexpr State memory = 1 << 7;
inline constexpr State matrix_unit = 1 << 8;
}  // namespace state

struct Behaviour {
  OpKind kind = OpKind::compute;
  State reads = 0;
  State writes = 0;
  isa::Space space = isa::Space::none;  // Of one that locates.
};

// The interpreter's code for a primitive, for each level of the host's vector instructions.
struct Step;
struct Wave;
using Handler = void (*)(Wave&, const Step*);
using Handlers = std::array<Handler, 3>;

struct Primitive {
  // It is held by value, so that the thousands of them need no relocations.
  using Name = std::array<char, 32>;

  Name name{};  // That of its semantic function, if it has one.
  Behaviour behaviour{};
  Handlers handlers{};
  Fusion fusion{};
};

inline constexpr Primitive label{{"label"}, {OpKind::label}};

namespace detail {

// From "... [It = &ns::Outer<int>::IfRegular<8>]" to "if_regular".
consteval Primitive::Name last_name_in(std::string_view text) {
  std::size_t end = text.size() - 1;
  for (int depth = 0; text[end - 1] == '>' || depth > 0; --end)
    depth += int{text[end - 1] == '>'} - int{text[end - 1] == '<'};
  const std::size_t start = text.find_last_of(":& ", end - 1) + 1;

  Primitive::Name name{};
  for (std::size_t at = start, size = 0; at < end && size + 2 < name.size(); ++at) {
    const bool is_upper = text[at] >= 'A' && text[at] <= 'Z';
    if (is_upper && at != start) name[size++] = '_';
    name[size++] = is_upper ? static_cast<char>(text[at] - 'A' + 'a') : text[at];
  }
  return name;
}

}  // namespace detail

// The name of a function or of a type, as the source has it.
template <auto It>
consteval Primitive::Name name_in_source() {
  return detail::last_name_in({__PRETTY_FUNCTION__, sizeof __PRETTY_FUNCTION__ - 1});
}
template <class It>
consteval Primitive::Name name_in_source() {
  return detail::last_name_in({__PRETTY_FUNCTION__, sizeof __PRETTY_FUNCTION__ - 1});
}

}  // namespace wavekiln::emu
