// What an instruction may have to do with addresses in scalar registers.
#pragma once

#include <array>
#include <cstdint>

namespace wavekiln::isa {
class Decoder;
struct Instruction;
}  // namespace wavekiln::isa

namespace wavekiln::disasm {

enum class Role : std::uint8_t {
  other,
  branch,    // By a distance in its low 16 bits.
  indirect,  // A jump or call to the address in its first source.
  get_pc,
  move,
  add,
  subtract,
  carry,  // The high half of an addition or subtraction.
  absolute,
  arithmetic,  // Any other that could make an address.
  load,        // From its first source plus its second, and perhaps plus a register.
  filling,     // What assemblers pad code with.
  end,
};

struct ScalarSource {
  enum class Kind : std::uint8_t { other, sgpr, inline_constant, literal };

  std::int32_t value = 0;
  Kind kind = Kind::other;
};

struct ScalarRole {
  std::array<ScalarSource, 2> sources{};
  Role role = Role::other;
  // The SGPRs that it writes, whatever its role.
  std::uint8_t destination = 0;
  std::uint8_t written = 0;
  bool falls_through = true;
};

// Of the instruction that the decoder gave last.
ScalarRole scalar_role_of(isa::Decoder& decoder, const isa::Instruction& instruction);

}  // namespace wavekiln::disasm
