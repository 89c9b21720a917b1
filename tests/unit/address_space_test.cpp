// Lookups among lent memory of all sizes, against a search through every range.
#include <algorithm>
#include <random>

#include "emu/memory/device_memory.h"
#include "support/expect.h"

namespace wavekiln::emu {
namespace {

struct Lent {
  std::uint64_t base, size;
  DeviceMemory::Claim claim;
};

// Nothing reads these addresses, and no allocation is placed so low.
std::uint64_t any_address(std::mt19937& random) { return 0x10000 + random() % 0x10000; }

TEST(AddressSpace, OverlappingRangesAreFoundWhateverTheirSizes) {
  const DeviceMemory memory(Placement::anywhere, 0);
  std::mt19937 random(1);
  std::vector<Lent> all;
  for (int round = 0; round < 2000; ++round) {
    const bool repeats = !all.empty() && random() % 4 == 0;
    const std::uint64_t base = repeats ? all.back().base : any_address(random);
    const std::uint64_t size = 1 + random() % (1U << random() % 14);
    all.push_back({base, size, memory.adopt(base, size)});
    if (all.size() > 100) all.erase(all.begin() + static_cast<int>(random() % all.size()));

    const Lent& near = all[random() % all.size()];
    const std::uint64_t address = near.base + (random() % 2) * near.size - random() % 2;
    const Lent* last = nullptr;
    std::uint64_t furthest = 0;
    for (const Lent& lent : all) {
      if (address - lent.base >= lent.size) continue;
      if (last == nullptr || lent.base >= last->base) last = &lent;
      furthest = std::max(furthest, lent.base + lent.size);
    }

    const Allocation found =
        memory.space()
            .find(address, [&](const Allocation& it) { return address - it.base < it.size; })
            .value_or(Allocation());
    ASSERT_EQ(found.size, last != nullptr ? last->size : 0) << round;
    const Region region = memory.region_before(address).value_or(Region());
    ASSERT_EQ(region.holds(address, 1) ? region.base + region.size : 0, furthest) << round;
  }
}

}  // namespace
}  // namespace wavekiln::emu
