#include "emu/codegen/windows.h"

#include <bit>
#include <set>

namespace wavekiln::emu::jit {

std::vector<Window> windows_over(llvm::ArrayRef<u16> distances, u32 element_bytes) {
  std::vector<Window> windows;
  for (std::set<u32> left(distances.begin(), distances.end()); !left.empty();) {
    const u32 lowest = *left.begin();
    const auto is_within = [&](u32 distance, u32 start, std::size_t width) {
      return (distance - start) % element_bytes == 0 && (distance - start) / element_bytes < width;
    };
    const u32 highest = *llvm::find_if(
        llvm::reverse(left), [&](u32 it) { return is_within(it, lowest, distances.size()); });
    const u32 skew = lowest % element_bytes;
    const u32 room = (*llvm::max_element(distances) - skew) / element_bytes + 1;
    const u32 width =
        std::min(std::bit_ceil((highest - lowest) / element_bytes + 1), std::bit_floor(room));
    const u32 start = std::min(lowest, skew + (room - width) * element_bytes);

    Window window{start, width, {}};
    for (const u32 distance : distances) {
      const bool is_picked = left.contains(distance) && is_within(distance, start, width);
      window.picks.push_back(is_picked ? static_cast<int>((distance - start) / element_bytes) : -1);
    }
    std::erase_if(left, [&](u32 distance) { return is_within(distance, start, width); });
    windows.push_back(std::move(window));
  }
  return windows;
}

}  // namespace wavekiln::emu::jit
