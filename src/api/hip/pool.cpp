#include "api/hip/pool.h"

namespace wavekiln::hip {

bool MemoryPool::Freed::is_idle() const { return Emulator::has_reached(idle); }

std::optional<Buffer> MemoryPool::reuse(Size size, const StreamState& stream) {
  const auto found = std::ranges::find_if(freed_, [&](const Freed& it) {
    return it.buffer.size() >= size && it.buffer.size() - size <= size / 8 &&
           (it.stream == stream.serial || (reuse_policies[1] != 0 && it.is_idle()));
  });
  if (found == freed_.end()) return std::nullopt;
  Buffer buffer = found->buffer;
  freed_.erase(found);
  return buffer;
}

Result<void*> MemoryPool::allocate(Process& process, Size size, const StreamState& stream) {
  const std::scoped_lock lock(mutex);
  std::optional<Buffer> buffer = reuse(size, stream);
  if (!buffer) {
    if (size > device.emulator.memory().free_bytes()) trim(0);
    if (properties.most_bytes != 0 && !fits(reserved.now, size, properties.most_bytes)) {
      return Diagnostic{Status::out_of_memory, "out-of-memory",
                        cat("cannot allocate ", count_of(size, "byte"), " from a pool of ",
                            properties.most_bytes),
                        "raise its maxSize, or free other buffers first"};
    }
    buffer = TRY(device.emulator.allocate_unguarded(size));
    reserved.add(size);
  }
  used.add(buffer->size());
  in_use_.insert(buffer->address());
  const Allocation allocation{
      .buffer = *buffer, .device = device.number, .pool = shared_from_this()};
  process.allocations.add(allocation);
  for (const auto& [guest, rights] : access) process.allocations.grant(allocation, guest);
  return buffer->address();
}

Result<> MemoryPool::free(Process& process, const Allocation& allocation,
                          const StreamState& stream) {
  const std::scoped_lock lock(mutex);
  freed_.push_back({allocation.buffer, TRY(stream.stream.record()), stream.serial});
  process.allocations.forget(allocation.buffer.address());
  in_use_.erase(allocation.buffer.address());
  used.now -= allocation.buffer.size();
  return {};
}

void MemoryPool::note_gone(Size size) {
  const std::scoped_lock lock(mutex);
  used.now -= size;
  reserved.now -= size;
}

void MemoryPool::trim(Size bytes_to_keep) {
  const std::scoped_lock lock(mutex);
  freed_.remove_if([&](const Freed& it) {
    const bool goes = reserved.now - used.now > bytes_to_keep && it.is_idle();
    if (goes) reserved.now -= it.buffer.size();
    return goes;
  });
}

void MemoryPool::grant(Process& process, int guest, unsigned rights) {
  const std::scoped_lock lock(mutex);
  if (guest == device.number || !access.insert_or_assign(guest, rights).second) return;
  std::erase_if(in_use_, [&](const void* start) {
    const auto allocation = process.allocations.holding(start);
    if (allocation && allocation->pool.get() == this) process.allocations.grant(*allocation, guest);
    return !allocation;
  });
}

void trim_pools(Process& process) {
  for (const auto& pool : process.pools.all()) pool->trim_to_threshold();
}

}  // namespace wavekiln::hip
