#include "emu/memory/placement.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "support/bytes.h"

namespace wavekiln::emu {
namespace {

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20;
constexpr std::uint64_t tebibyte = std::uint64_t{1} << 40;

struct Range {
  std::uint64_t start;
  std::uint64_t size;
  std::uint64_t widest_gap;
  std::uint64_t used = 0;
  std::uint64_t count = 0;

  // Gaps narrow as the range fills, so that together they take at most 256 of the widest.
  std::uint64_t next_gap() {
    constexpr std::uint64_t with_widest_gap = 128;
    const std::uint64_t crowding = std::max(++count, with_widest_gap);
    const std::uint64_t gap = widest_gap * with_widest_gap / crowding * with_widest_gap / crowding;
    return align_up(used, mebibyte) - used + align_up(gap + 1, mebibyte);
  }

  std::uint64_t take(std::uint64_t bytes, Gap gap) {
    constexpr std::uint64_t page = 4096;
    const std::uint64_t before = gap == Gap::wide ? next_gap() : 0;
    if (!fits(used + before, bytes, size)) used = 0;
    const std::uint64_t address = align_up(start + used + before, page);
    used = address - start + align_up(bytes, page);
    return address;
  }
};

}  // namespace

std::uint64_t place_apart(std::uint64_t size, Owner owner, Gap gap) {
  // As far as a 32-bit index into 16-byte elements reaches.
  constexpr std::uint64_t between_buffers = std::uint64_t{16} << 32;
  // Linux and the sanitizers leave the addresses from 32 to 80 TiB alone.
  static std::array ranges{Range{32 * tebibyte, 32 * tebibyte, between_buffers},
                           Range{64 * tebibyte, 2 * tebibyte, 64 * mebibyte},
                           Range{66 * tebibyte, 2 * tebibyte, 0},
                           Range{68 * tebibyte, 8 * tebibyte, 1024 * mebibyte}};
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const auto index = static_cast<std::size_t>(std::max(owner, Owner::host_buffer)) - 1;
  return ranges[index].take(size, gap);
}

}  // namespace wavekiln::emu
