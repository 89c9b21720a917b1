// Memory that is allocated and freed in a stream's order. Freeing does not wait: the block stays in
// its pool, where later work of that stream may have it again, until the stream has got that far.
#pragma once

#include <list>
#include <set>

#include "api/hip/process.h"
#include "runtime/hip_abi/parameters.h"

namespace wavekiln::hip {

// A number of bytes, and the most that it has been.
struct Gauge {
  std::uint64_t now = 0;
  std::uint64_t highest = 0;

  void add(std::uint64_t bytes) { highest = std::max(highest, now += bytes); }
};

class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  MemoryPool(DeviceState& on, const PoolProperties& given) : device(on), properties(given) {}

  Result<void*> allocate(Process& process, Size size, const StreamState& stream);
  Result<> free(Process& process, const Allocation& allocation, const StreamState& stream);
  // For a block that hipFree has taken.
  void note_gone(Size size);

  // Gives back the blocks that no stream is using, until no more than so much is left unused.
  void trim(Size bytes_to_keep);
  void trim_to_threshold() { trim(release_threshold); }

  void grant(Process& process, int guest, unsigned rights);

  DeviceState& device;
  const PoolProperties properties;

  std::recursive_mutex mutex;  // For all that follows.
  // By hipMemPoolAttr: whether reuse may follow events, chance, or added waits.
  std::array<int, 3> reuse_policies{1, 1, 1};
  std::atomic<std::uint64_t> release_threshold = 0;
  Gauge used;
  Gauge reserved;
  std::map<int, unsigned> access;  // Of other devices.

 private:
  struct Freed {
    Buffer buffer;
    wavekiln::Event idle;  // From then on, nothing uses it.
    std::uint64_t stream;

    [[nodiscard]] bool is_idle() const;
  };

  std::optional<Buffer> reuse(Size size, const StreamState& stream);

  std::list<Freed> freed_;
  std::set<const void*> in_use_;
};

// After a wait for the device or a stream.
void trim_pools(Process& process);

}  // namespace wavekiln::hip
