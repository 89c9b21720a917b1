#include "api/hsa/memory.h"

#include "support/text.h"
#include "support/try.h"

namespace wavekiln::hsa {
namespace {

void open_to_all(Block& block) {
  block.claim->change([&](emu::Allocation& it) {
    it.is_for_all_devices = true;
    it.may_vanish = block.kind == Block::Kind::migrating;
  });
}

}  // namespace

Result<u64> Memory::allocate(const Pool& pool, u64 size) {
  const Gpu* gpu = pool.owner->gpu.get();
  const emu::DeviceMemory& memory = gpu != nullptr ? gpu->memory() : first_;
  Block block{Block::Kind::allocated, 0, size, &pool, &memory};
  if (gpu != nullptr) block.charge = TRY(memory.charge(size));
  block.claim = TRY(
      memory.allocate(size, gpu != nullptr ? emu::Owner::device_buffer : emu::Owner::host_buffer));
  const u64 base = block.base = block.claim->base();
  if (gpu == nullptr) open_to_all(block);
  block.is_internal = (pool.flags & Pool::for_arguments) != 0;
  if (!block.is_internal) TRY(observe(block));
  const std::scoped_lock lock(mutex_);
  allocated_.emplace(base, std::move(block));
  return base;
}

Result<> Memory::lend(Block::Kind kind, u64 base, u64 size, const Pool& pool) {
  const std::scoped_lock lock(mutex_);
  const Block* holder = block_holding(base);
  if (kind == Block::Kind::migrating) {
    if (holder != nullptr && holder->kind != Block::Kind::locked && holder->holds(base, size) &&
        is_mapped(emu::pointer_to(holder->base), holder->size))
      return {};
    // What was there has been unmapped, or is part of this.
    for (auto entry = lent_.begin(); entry != lent_.lower_bound(base + size);) {
      Block& old = entry->second;
      const bool goes = old.kind == kind && base < old.base + old.size;
      if (goes) stop_observing(old);
      entry = goes ? lent_.erase(entry) : std::next(entry);
    }
  }
  Block block{kind, base, size, &pool, &first_};
  // What HSA has allocated can be reached as it is.
  if (holder == nullptr || holder->kind == Block::Kind::locked ||
      holder->kind == Block::Kind::migrating) {
    if (!is_mapped(emu::pointer_to(base), size)) {
      return Diagnostic{Status::invalid_argument, "bad-address",
                        cat("the ", count_of(size, "byte"), " at ", hex(base),
                            " are not all memory of this process"),
                        "check the address and the size"};
    }
    block.claim = first_.adopt(base, size);
    open_to_all(block);
  }
  lent_.emplace(base, std::move(block));
  return {};
}

Result<u64> Memory::attach(const emu::SharedPages& pages, u64 offset, u64 size, const Pool& pool) {
  Block block{Block::Kind::attached, 0, size, &pool, &first_, TRY(Mapping::create(pages.size()))};
  TRY(pages.show_at(emu::address_of(block.pages.data()), 0, pages.size()));
  const u64 base = block.base = emu::address_of(block.pages.data()) + offset;
  block.claim = first_.adopt(base, size);
  open_to_all(block);
  const std::scoped_lock lock(mutex_);
  allocated_.emplace(base, std::move(block));
  return base;
}

bool Memory::remove(Block::Kind kind, u64 base) {
  const auto remove_from = [&](auto& blocks) {
    for (auto [entry, end] = blocks.equal_range(base); entry != end; ++entry) {
      if (entry->second.kind != kind) continue;
      stop_observing(entry->second);
      blocks.erase(entry);
      return true;
    }
    return false;
  };
  const std::scoped_lock lock(mutex_);
  return remove_from(allocated_) || remove_from(lent_);
}

Block* Memory::block_holding(u64 address) {
  if (const auto after = allocated_.upper_bound(address);
      after != allocated_.begin() && std::prev(after)->second.holds(address))
    return &std::prev(after)->second;
  for (auto entry = lent_.upper_bound(address); entry != lent_.begin();) {
    if ((--entry)->second.holds(address)) return &entry->second;
  }
  return nullptr;
}

Result<> Memory::observe(Block& block) const {
  if (observer_ == nullptr || block.observed || !block.claim) return {};
  using enum observe::Allocation::Kind;
  const auto allocated = block.pool->owner->gpu ? device : host;
  block.observed =
      TRY(observer_->allocations.add(block.device->id(), block.base, block.size,
                                     block.kind == Block::Kind::allocated ? allocated : borrowed));
  // A runtime's own buffers look like the program's, and it need not free them.
  if (block.observed) block.observed->may_outlive_program = true;
  ++observer_->ledger.allocations;
  return {};
}

void Memory::stop_observing(Block& block) const {
  if (const auto observed = std::exchange(block.observed, nullptr))
    observer_->allocations.remove(*observed);
}

void Memory::note_arguments(const KernelMetadata& kernel, u64 arguments) {
  if (observer_ == nullptr || arguments == 0) return;
  const std::scoped_lock lock(mutex_);
  for (const ArgumentMetadata& argument : kernel.arguments) {
    for (u32 at = 0; at + sizeof(u64) <= argument.size; at += sizeof(u64)) {
      Block* block = block_holding(load<u64>(emu::pointer_to(arguments + argument.offset + at)));
      if (block == nullptr) continue;
      block->is_internal |= argument.is_hidden();
      if (block->is_internal) {
        stop_observing(*block);
      } else if (!observe(*block)) {
        observe::note_gap(observer_->options.folder, "there was no memory to watch a buffer");
      }
    }
  }
}

}  // namespace wavekiln::hsa
