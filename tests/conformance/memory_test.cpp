#include <algorithm>
#include <array>

#include "conformance/fixture.h"

namespace wavekiln {
namespace {

TEST_F(Conformance, CopiesToFromAndWithinTheDevice) {
  const Buffer first = device.upload(count_up(100'000)).value();
  const Buffer second = device.allocate(first.size()).value();
  device.default_stream().copy(second.address(), first.address(), first.size()).value();
  EXPECT_EQ(second.read<int>().value(), count_up(100'000));
}

TEST_F(Conformance, FillsOnlyItsSlice) {
  using Octets = std::vector<std::uint8_t>;
  const Buffer buffer = device.upload(Octets(16)).value();
  const auto fill = [&](std::size_t offset, std::size_t size, const Octets& pattern) {
    return device.default_stream().fill(buffer.slice(offset, size).value(),
                                        std::as_bytes(std::span(pattern)));
  };
  fill(1, 2, {7}).value();
  fill(4, 4, {1, 2}).value();
  fill(8, 4, {3, 4, 5, 6}).value();
  EXPECT_TRUE(fails(fill(12, 3, {1, 2}), Status::invalid_argument, "bad-pattern"));
  EXPECT_EQ(buffer.read<std::uint8_t>().value(),
            (Octets{0, 7, 7, 0, 1, 2, 1, 2, 3, 4, 5, 6, 0, 0, 0, 0}));
}

TEST_F(Conformance, KernelsReachPinnedAndMappedHostMemory) {
  const Buffer pinned = device.allocate(64 * sizeof(int), MemoryKind::host).value();
  const std::span values(static_cast<int*>(pinned.address()), 64);
  std::ranges::fill(values, 1);
  scale.launch({.block = {64}}, pinned, 5).value();
  EXPECT_EQ(values[63], 68);

  std::vector<int> own = count_up(64);
  const Buffer mapped = device.map_host_memory(own.data(), own.size() * sizeof(int)).value();
  scale.launch({.block = {64}}, mapped, 2).value();
  EXPECT_EQ(own, count_up(64, 3));
  EXPECT_TRUE(fails(device.map_host_memory(&own[1], sizeof(int)), Status::invalid_argument, ""));
}

TEST_F(Conformance, RefusesWhatDoesNotFit) {
  const Buffer buffer = device.allocate(8).value();
  EXPECT_TRUE(fails(buffer.write(std::array{1, 2, 3}), Status::invalid_argument, "out-of-range"));
  EXPECT_TRUE(fails(buffer.slice(4, SIZE_MAX), Status::invalid_argument, "out-of-range"));
  EXPECT_TRUE(fails(device.allocate(SIZE_MAX / 2), Status::out_of_memory, ""));
  EXPECT_TRUE(device.allocate(0)->read<int>()->empty());
}

TEST_F(Conformance, FreesMemoryWithItsLastHandle) {
  for (int round = 0; round < 8; ++round)
    EXPECT_TRUE(device.allocate(device.info().memory_bytes / 4));
}

}  // namespace
}  // namespace wavekiln
