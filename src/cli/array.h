// Typed arrays on the host: what `launch` passes to a kernel and shows afterwards.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/bytes.h"

namespace wavekiln::cli {

struct ElementType {
  std::string_view name;        // "f32"
  std::string_view numpy_name;  // "f4"
  std::size_t size;
  int digits;  // Of a float, in binary. An integer has none.
  // Holds every value of every type exactly.
  long double (*get)(const std::byte* from);
  void (*set)(std::byte* to, long double value);
  // False unless the whole text is a value that the type can hold.
  bool (*parse)(std::string_view text, std::byte* to);
  std::string (*format)(const std::byte* from);

  [[nodiscard]] bool is_float() const { return digits != 0; }
  // NumPy and kernels' metadata have no such type, and hold its bits as unsigned integers.
  [[nodiscard]] bool travels_as_bits() const { return is_float() && numpy_name.starts_with('u'); }
};

std::span<const ElementType> element_types();
// Null if none has that name.
const ElementType* find_element_type(std::string_view name);

struct Array {
  const ElementType* type = nullptr;
  std::vector<std::uint64_t> shape;
  Bytes bytes;

  [[nodiscard]] std::size_t count() const { return bytes.size() / type->size; }
  [[nodiscard]] std::byte* at(std::size_t index) { return &bytes[index * type->size]; }
  [[nodiscard]] const std::byte* at(std::size_t index) const { return &bytes[index * type->size]; }
  // "[1, 2.5, 3]"
  [[nodiscard]] std::string to_string() const;
};

// Empty if it is past the limit for inputs.
std::optional<std::uint64_t> size_in_bytes(const ElementType& type,
                                           std::span<const std::uint64_t> shape);

// Whether the two differ by at most tolerance * max(1, |expected|). NaNs match.
bool is_close(long double got, long double expected, double tolerance);
// The first index at which they are not close.
std::optional<std::size_t> first_difference(const Array& got, const Array& expected,
                                            double tolerance);

}  // namespace wavekiln::cli
