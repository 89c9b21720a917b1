// The memory that the program has allocated through HSA, or has lent to the devices.
#pragma once

#include "api/hsa/agent.h"
#include "emu/memory/shared_pages.h"

namespace wavekiln::hsa {

struct Block {
  // As hsa_amd_pointer_type_t numbers them. The last is the program's own, and it has no number.
  enum class Kind : u8 { allocated = 1, locked = 2, attached = 4, migrating };

  Kind kind;
  u64 base;
  u64 size;
  const Pool* pool;
  const emu::DeviceMemory* device;  // The one that `claim` is with.
  Mapping pages{};                  // Of an attached one.
  emu::DeviceMemory::Claim claim{};
  emu::DeviceMemory::Charge charge{};
  std::optional<emu::SharedPages> shared{};
  std::vector<Agent*> guests{};  // They may reach it besides its owner.
  void* user_data = nullptr;
  observe::Allocations::Pointer observed{};
  bool is_internal = false;  // The runtime above uses it for itself.

  [[nodiscard]] bool holds(u64 address, u64 bytes = 1) const {
    return fits(address - base, bytes, size);
  }
};

// Copies on the host, and tells the checkers.
void move_bytes(void* to, const void* from, u64 size);

class Memory {
 public:
  // Memory on the host goes by that device's rules of placement.
  explicit Memory(const emu::DeviceMemory& first) : first_(first) {}

  Result<u64> allocate(const Pool& pool, u64 size);
  Result<> lend(Block::Kind kind, u64 base, u64 size, const Pool& pool);
  Result<u64> attach(const emu::SharedPages& pages, u64 offset, u64 size, const Pool& pool);
  // False if none of that kind starts there.
  bool remove(Block::Kind kind, u64 base);

  // Calls `use` with the block that holds the address, or with null. Nothing is freed meanwhile.
  auto with_block(u64 address, auto use) {
    const std::scoped_lock lock(mutex_);
    return use(block_holding(address));
  }

  // A runtime locks memory just to copy it, and keeps buffers of its own. Only a kernel's arguments
  // show which memory is the program's, and so is to be checked and compared.
  void note_arguments(const KernelMetadata& kernel, u64 arguments);

 private:
  Block* block_holding(u64 address);
  Result<> observe(Block& block) const;
  void stop_observing(Block& block) const;

  const emu::DeviceMemory& first_;
  observe::Observer* observer_ = observe::Observer::get();
  std::mutex mutex_;
  std::map<u64, Block> allocated_;
  std::multimap<u64, Block> lent_;  // These may overlap.
};

}  // namespace wavekiln::hsa
