// An operation has one opcode, whatever its encoding and however a generation spells it. So
// s_sub_co_u32 is Opcode::s_sub_u32, and ds_load_b32 is Opcode::ds_read_b32. The opcode has the
// oldest name, which for most is GFX9's.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "isa/opcode_info.h"

namespace wavekiln::isa {

enum class Opcode : std::uint16_t {
  none,
#include "isa/opcode_names.inc"
  count,
};

inline constexpr auto opcode_count = static_cast<std::size_t>(Opcode::count);

const OpcodeInfo& info_of(Opcode opcode);
std::string_view name_of(Opcode opcode);

// Only by the opcode's own name, and not by a later spelling.
std::optional<Opcode> opcode_named(std::string_view name);

}  // namespace wavekiln::isa
