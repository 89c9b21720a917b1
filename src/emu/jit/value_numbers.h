// Gives a number to each value that a segment computes. Values with the same number have the same
// bits, or are both NaNs, whichever registers they are in.
#pragma once

#include <map>

#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

class ValueNumbers {
 public:
  // Those of a float and of its negative differ in the lowest bit.
  enum class Number : u32 {};
  friend Number operator-(Number number) { return Number{static_cast<u32>(number) ^ 1}; }

  // These take the segment's operations in turn.
  Number result_of(const Operation& operation, const Fusion& fusion);
  void note(const Operation& operation, Number result);
  // What it holds after those so far.
  Number in(const Operand& operand);

  // These give what a value would get, whether or not the segment computes it.
  Number of_constant(u64 bits);
  Number of_call(const std::type_info& function, std::array<Number, 3> operands, Number flag = {});
  Number of_flag_beside(Number result) { return find({"flag", {result}}); }
  Number of_dword_in(Number whole, unsigned index) {
    return find({"dword", {whole, Number{index}}});
  }

 private:
  struct Key {
    std::string_view operation;
    std::array<Number, 4> operands;

    auto operator<=>(const Key&) const = default;
  };

  Number fresh() { return Number{2 * ++count_}; }
  Number find(const Key& key);
  Number& dword_at(Place::File file, unsigned at);
  void write(Place place, Number number);

  u32 count_ = 0;  // Zero stands for the constant, which is also what a missing operand holds.
  std::map<Key, Number> known_;
  std::map<std::pair<Place::File, unsigned>, Number> dwords_;
};

}  // namespace wavekiln::emu::jit
