#include "by_hand.h"

#include <cstring>

namespace {

constexpr std::size_t width = 32;

using Floats = float __attribute__((ext_vector_type(width)));
using Words = std::uint32_t __attribute__((ext_vector_type(width)));

Floats vector_at(const float* first) {
  Floats vector;
  std::memcpy(&vector, first, sizeof vector);
  return vector;
}

}  // namespace

void saxpy(const float* a, const float* b, std::span<std::uint32_t> c, std::uint32_t /*n*/) {
  for (std::size_t first = 0; first < c.size(); first += width) {
    const Floats sums =
        __builtin_elementwise_fma(Floats(2), vector_at(a + first), vector_at(b + first));
    std::memcpy(&c[first], &sums, sizeof sums);
  }
}

void matmul(const float* a, const float* b, std::span<std::uint32_t> c, std::uint32_t n) {
  for (std::size_t first = 0; first < c.size(); first += width) {
    const std::size_t column = first % n;
    Floats sums = 0;
    for (std::size_t k = 0; k < n; ++k)
      sums = __builtin_elementwise_fma(Floats(a[first - column + k]), vector_at(b + k * n + column),
                                       sums);
    std::memcpy(&c[first], &sums, sizeof sums);
  }
}

void xorshift(const float* /*a*/, const float* /*b*/, std::span<std::uint32_t> c, std::uint32_t n) {
  for (std::size_t first = 0; first < c.size(); first += width) {
    Words x = 0;
    for (std::size_t lane = 0; lane < width; ++lane) x[lane] = first + lane + 1;
    for (std::uint32_t round = 0; round < n; ++round) {
      x ^= x << 13;
      x ^= x >> 17;
      x ^= x << 5;
      x += round;
    }
    std::memcpy(&c[first], &x, sizeof x);
  }
}
