#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace wavekiln {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline ByteView as_bytes(std::string_view text) { return std::as_bytes(std::span(text)); }

inline Bytes to_bytes(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

inline bool is_elf(ByteView bytes) { return as_text(bytes).starts_with("\177ELF"); }

// Unaligned little-endian access. Every supported host and every GPU format is little-endian.
template <class T>
T load(const void* from) {
  T value;
  std::memcpy(static_cast<void*>(&value), from, sizeof(T));
  return value;
}

template <class T>
void store(void* to, T value) {
  std::memcpy(to, static_cast<const void*>(&value), sizeof(T));
}

inline void append(Bytes& to, ByteView bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); }

template <class T>
void append_value(Bytes& to, T value) {
  append(to, std::as_bytes(std::span(&value, 1)));
}

// Whether [offset, offset + size) lies within [0, limit), without overflowing.
constexpr bool fits(std::uint64_t offset, std::uint64_t size, std::uint64_t limit) {
  return offset <= limit && size <= limit - offset;
}

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::uint64_t align_up(std::uint64_t value, std::uint64_t alignment) {
  return divide_up(value, alignment) * alignment;
}

constexpr std::uint32_t bit_field(std::uint64_t value, unsigned first, unsigned width) {
  return static_cast<std::uint32_t>((value >> first) & ((std::uint64_t{1} << width) - 1));
}

}  // namespace wavekiln
