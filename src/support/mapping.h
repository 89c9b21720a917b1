#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "wavekiln/result.h"

namespace wavekiln {

// Zeroed, page-aligned memory that costs nothing until it is touched.
class Mapping {
 public:
  // It starts at `hint` if that is free.
  static Result<Mapping> create(std::size_t size, void* hint = nullptr);

  Mapping() = default;
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  [[nodiscard]] std::byte* data() const { return bytes_.data(); }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  // For memory of which most will be touched. It is only advice.
  void prefer_huge_pages() const;
  // Gives the memory back, and keeps the addresses, which then hold zeros.
  void discard() const;
  // From then on it can be run and not written. False if the system forbids that.
  [[nodiscard]] bool make_executable() const;

 private:
  std::span<std::byte> bytes_;
};

// Neighbouring pages of this process that can be read, all with the same rights.
struct MappedRange {
  std::uintptr_t low;
  std::uintptr_t high;
  bool is_writable;
};

std::optional<MappedRange> mapped_range_around(std::uintptr_t address);

// Much quicker than the next, but it ignores the rights.
bool is_mapped(const void* address, std::size_t size);

// How many of the `size` bytes at a caller's address can be read, or written, without a segfault.
std::size_t accessible_bytes(const void* address, std::size_t size, bool for_writing);

}  // namespace wavekiln
