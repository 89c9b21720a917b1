// The registers that an instruction reads and writes, as LLVM describes it.
#pragma once

#include <array>
#include <span>
#include <string>

#include "isa/decoder.h"

namespace wavekiln::isa {

// One numbering for all registers: the scalar operand numbers of `reg`, then these.
namespace reg {
inline constexpr unsigned first_vgpr = 256;
inline constexpr unsigned first_agpr = first_vgpr + 1024;
inline constexpr unsigned count = first_agpr + 256;
}  // namespace reg

struct Registers {
  enum class Part : std::uint8_t { whole, low_half, high_half };

  std::uint16_t first = 0;
  std::uint8_t count = 0;
  Field field = Field::none;  // None also for an implicit one, such as VCC or M0.
  Part part = Part::whole;    // As in v0.l and v0.h, or the data of a 16-bit load or store.

  [[nodiscard]] unsigned end() const { return first + count; }
  [[nodiscard]] bool is_vector() const { return first >= reg::first_vgpr; }
  [[nodiscard]] bool overlaps(const Registers& other) const {
    return first < other.end() && other.first < end();
  }
};

class RegisterList {
 public:
  void add(const Registers& registers) { items_.at(size_++) = registers; }
  [[nodiscard]] const Registers* begin() const { return items_.data(); }
  [[nodiscard]] const Registers* end() const { return items_.data() + size_; }

 private:
  std::array<Registers, 20> items_;  // An image instruction may have 13 addresses.
  std::uint8_t size_ = 0;
};

// The null register and MODE are left out. In a wave of 32, VCC and EXEC are one register each.
struct Effects {
  RegisterList reads;
  RegisterList writes;
  // What is written keeps some of its old bits or lanes, as with DPP or a d16 load. That is not
  // listed as a read; an accumulator, as in v_fmac_f32, is.
  bool merges = false;
};

// Of the instruction that the decoder gave last, whose banks may have been selected since.
Effects effects_of_last(Decoder& decoder, const Instruction& instruction);

// "v4", "s[0:1]", "vcc", "a7".
std::string register_name(unsigned first, unsigned count = 1);

}  // namespace wavekiln::isa
