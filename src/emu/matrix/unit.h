// A matrix instruction takes five micro-ops. Three unpack A, B and C from their registers into the
// matrix unit, whatever their format; one multiplies there; and the last packs the sums into D.
//
// Unpacking keeps the registers' arrangement: the element in slot s of lane l goes to 64 s + l.
// In every layout the columns of a row of B or C lie in neighbouring lanes, so that is already the
// order in which the host's vectors want them. All five ignore EXEC, as the hardware does.
#pragma once

#include <vector>

#include "emu/interpreter/handler.h"
#include "emu/semantics/float_format.h"

namespace wavekiln::emu {

// How many columns are multiplied at a time.
inline constexpr unsigned strip_width = 16;

struct UnpackedMatrix {
  static constexpr unsigned size = 128 * row_lanes + strip_width;

  alignas(64) std::array<f64, size> values;
  alignas(64) std::array<i32, size> exponents;
};

// What shortcut.h unpacks a factor into: for one k, the element of each row or column.
struct alignas(64) FactorsAtDepth {
  std::array<f32, row_lanes> values;
  std::array<u32, row_lanes> repeated_exponents;  // In all four bytes.
  std::array<u8, row_lanes> exponents;
};
using FactorsByDepth = std::array<FactorsAtDepth, 128>;

struct MatrixUnit {
  enum Matrix : u8 { a, b, c };

  std::array<UnpackedMatrix, 3> matrices;
  std::array<FactorsByDepth, 2> factors;
};

struct ElementType {
  u8 bits = 0;
  std::optional<sem::FloatFormat> format{};  // Else it is an integer.
  bool is_signed = true;
};

// One matrix as it lies in registers.
struct Fragment {
  ElementType type;
  MatrixUnit::Matrix matrix = MatrixUnit::c;
  Row first = 0;
  u8 slots = 0;
  u8 first_bit = 0;
  u8 stride_bits = 0;  // 0 for a constant.
  bool flushes = false;
  bool is_absolute = false;
  bool stays_finite = false;         // A sum that is too large for an f16 becomes the largest.
  std::array<bool, 2> is_negated{};  // In even and in odd slots.

  [[nodiscard]] Place place() const {
    return rows(first, divide_up(first_bit + (slots - 1) * stride_bits + type.bits, 32));
  }
};

// Some columns of one row of the result, and the places of their operands for k = 0.
struct Strip {
  u16 a, b, c;
};

struct MatrixProduct {
  std::vector<Strip> strips;
  unsigned columns = strip_width;
  std::vector<u16> a_places;  // For each k that A holds, counting from the strip's.
  std::vector<u16> b_places;
  // For a sparse A, the two bits that say which of four k each element stands for.
  Place indices;
  std::vector<u16> index_places;  // As a_places, for the same elements.
  unsigned first_index_bit = 0;
};

}  // namespace wavekiln::emu
