// A matrix instruction takes five micro-ops. Three unpack A, B and C from their registers into the
// matrix unit, whatever their format; one multiplies there; and the last packs the sums into D.
//
// Unpacking keeps the registers' arrangement: the element in slot s of lane l goes to 64 s + l.
// In every layout the columns of a row of B or C lie in neighbouring lanes, so that is already the
// order in which the host's vectors want them. All five ignore EXEC, as the hardware does.
#pragma once

#include <vector>

#include "emu/interpreter/handler.h"
#include "emu/semantics/exact_sums.h"

namespace wavekiln::emu {

// How many columns are multiplied at a time.
inline constexpr unsigned strip_width = 16;

struct UnpackedMatrix {
  static constexpr unsigned size = 128 * row_lanes + strip_width;

  alignas(64) std::array<f64, size> values;
  alignas(64) std::array<i32, size> exponents;
};

// What shortcut.h unpacks a factor into. For each strip of rows or columns in turn, the arrays have
// the strip's elements for each k. With all its bytes zero, it holds no factor.
struct FactorsByDepth {
  static constexpr unsigned most_elements = 1024;
  // The excess keeps the arrays from sharing the sets of the host's cache.
  template <class T>
  using Elements = std::array<T, most_elements + 5 * row_lanes>;

  struct Reading {
    Family family;            // Each has its own kind of exponents.
    sem::FloatFormat format;  // f32 for integers.
    u8 bits;
    bool is_signed;
    bool flushes;
    u16 element_count;

    bool operator==(const Reading&) const = default;
  };

  // What it was made from.
  alignas(64) Elements<u32> dwords;
  Reading reading;

  bool is_ordinary;
  alignas(64) Elements<f32> values;

  // The rest is worked out when it is first needed.
  bool has_extent;
  sem::Extent extent;

  bool has_exponents;
  alignas(64) Elements<i32> mantissas;
  Elements<i32> exponents;
  Elements<u8> exponent_bytes;

  [[nodiscard, gnu::always_inline]] sem::ordinary::Split split_at(std::size_t place) const {
    return {mantissas[place], exponents[place]};
  }
};

// What one step adds to each of RDNA's 16 by 16 sums, at that sum's place among the rows of D.
class AlignedProducts {
 public:
  [[nodiscard, gnu::always_inline]] sem::ordinary::Aligned at(std::size_t place) const {
    return {units_[place], levels_[place]};
  }
  [[gnu::always_inline]] void set(std::size_t place, sem::ordinary::Aligned products) {
    units_[place] = products.units;
    levels_[place] = products.level;
  }

 private:
  static constexpr unsigned most_rows = 16 * 16 / 32;
  // With half a row more, a wave of 32 uses different sets of the host's cache in the two.
  alignas(64) std::array<i32, most_rows * row_lanes + row_lanes / 2> units_, levels_;
};

struct MatrixUnit {
  enum Matrix : u8 { a, b, c };

  std::array<UnpackedMatrix, 3> matrices;
  // Kernels multiply each tile of A by several of B, so a few of each are kept.
  static constexpr unsigned kept_factors = 16;
  std::array<std::array<FactorsByDepth, kept_factors>, 2> factors;
  AlignedProducts products;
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
