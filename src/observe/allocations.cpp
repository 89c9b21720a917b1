#include "observe/allocations.h"

#include <algorithm>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

constexpr std::size_t most_remembered = 1 << 16;
constexpr u64 farthest_miss = u64{1} << 35;

u64 distance(const Allocation& allocation, u64 address) {
  if (address < allocation.base) return allocation.base - address;
  return allocation.holds(address, 1) ? 0 : address - (allocation.base + allocation.size) + 1;
}

Allocations::Pointer record_of(const emu::Allocation& allocation) {
  return std::static_pointer_cast<Allocation>(allocation.observer_record);
}

bool has_record(const emu::Allocation& allocation) { return allocation.observer_record != nullptr; }

}  // namespace

Result<Allocations::Pointer> Allocations::add(DeviceId device, u64 base, u64 size,
                                              Allocation::Kind kind) {
  if (kind == Allocation::Kind::borrowed) {
    if (const Pointer owner = around(base); owner && owner->holds(base, 1)) return Pointer();
  }
  const bool has_shadow = has_shadows_ && kind == Allocation::Kind::device;
  const auto allocation = std::make_shared<Allocation>();
  allocation->base = base;
  allocation->size = size;
  allocation->kind = kind;
  allocation->made_at = CallSite::of_caller();
  allocation->may_outlive_program = kind == Allocation::Kind::borrowed;
  allocation->shadow = TRY(Mapping::create(has_shadow ? size : 0));
  allocation->written_prefix = has_shadow ? 0 : size;

  allocation->number = ++count_;
  space_.change(
      base, [&](const emu::Allocation& it) { return it.device == device; },
      [&](emu::Allocation& it) { it.observer_record = allocation; });
  return allocation;
}

void Allocations::remove(const Allocation& allocation) {
  // A kernel may still hold the live record, so the freed one is another.
  const auto freed = std::make_shared<Allocation>();
  freed->number = allocation.number;
  freed->base = allocation.base;
  freed->size = allocation.size;
  freed->made_at = allocation.made_at;
  freed->freed_at = CallSite::of_caller();

  space_.change(
      allocation.base,
      [&](const emu::Allocation& it) { return it.observer_record.get() == &allocation; },
      [](emu::Allocation& it) { it.observer_record.reset(); });
  const std::scoped_lock lock(freed_mutex_);
  freed_.push_front(freed);
  if (freed_.size() > most_remembered) freed_.pop_back();
}

void Allocations::note_fill(u64 to, u64 size) { note_copy(to, 0, size); }

void Allocations::note_copy(u64 to, u64 from, u64 size) {
  const Pointer target = around(to);
  if (!target || !target->holds(to, size) || target->shadow.size() == 0) return;
  const Pointer source = around(from);
  const u64 prefix = target->written_prefix;
  if (source && source->holds(from, size) && from + size > source->base + source->written_prefix) {
    // The prefix's own shadow may never have been filled in.
    std::fill_n(target->shadow_at(target->base), prefix, written);
    std::memmove(target->shadow_at(to), source->shadow_at(from), size);
    const u64 known = source->base + source->written_prefix;
    if (from < known) std::fill_n(target->shadow_at(to), known - from, written);
    target->written_prefix = std::min(prefix, to - target->base);
  } else if (to - target->base <= prefix) {
    target->written_prefix = std::max(prefix, to - target->base + size);
  } else {
    std::fill_n(target->shadow_at(to), size, written);
  }
  extend_written_prefix(*target);
}

Allocations::Pointer Allocations::around(u64 address) const {
  const auto found = space_.find(address, has_record);
  if (!found) return nullptr;
  const Pointer allocation = record_of(*found);
  const bool has_own_pages = allocation->kind != Allocation::Kind::borrowed;
  const u64 reach = has_own_pages ? align_up(allocation->size + 1, page_bytes) : allocation->size;
  return address - allocation->base < reach ? allocation : nullptr;
}

Allocations::Pointer Allocations::nearest(u64 address) const {
  Pointer best;
  const auto consider = [&](const Pointer& allocation) {
    if (distance(*allocation, address) < (best ? distance(*best, address) : farthest_miss))
      best = allocation;
  };
  space_.for_each([&](const emu::Allocation& it) {
    if (has_record(it)) consider(record_of(it));
  });
  const std::scoped_lock lock(freed_mutex_);
  for (const Pointer& allocation : freed_) consider(allocation);
  return best;
}

std::vector<Allocations::Pointer> Allocations::live() const {
  std::vector<Pointer> all;
  space_.for_each([&](const emu::Allocation& it) {
    if (has_record(it)) all.push_back(record_of(it));
  });
  std::ranges::sort(all, {}, &Allocation::number);
  return all;
}

void Allocations::for_each_live(const std::function<void(const Allocation&)>& visit) const {
  space_.for_each([&](const emu::Allocation& it) {
    if (has_record(it)) visit(*record_of(it));
  });
}

void extend_written_prefix(Allocation& allocation) {
  const u64 prefix = allocation.written_prefix;
  if (prefix == allocation.size) return;
  const u8* start = allocation.shadow_at(allocation.base);
  const void* gap = std::memchr(start + prefix, never_written, allocation.size - prefix);
  allocation.written_prefix =
      gap != nullptr ? static_cast<const u8*>(gap) - start : allocation.size;
}

std::optional<u32> pointer_in(const ArgumentMetadata& argument, const Allocation& allocation,
                              const Launch& launch) {
  for (u32 at = 0; !argument.is_hidden() && at + sizeof(u64) <= argument.size; at += sizeof(u64)) {
    if (load<u64>(pointer_to(launch.arguments().base + argument.offset + at)) - allocation.base <=
        allocation.size)
      return at;
  }
  return std::nullopt;
}

const ArgumentMetadata* argument_for(const Allocation& allocation, const Launch& launch) {
  for (const ArgumentMetadata& argument : launch.kernel().metadata.arguments) {
    if (pointer_in(argument, allocation, launch)) return &argument;
  }
  return nullptr;
}

std::string name_of(const ArgumentMetadata& argument, const Launch& launch) {
  return argument.name.empty() ? cat(&argument - launch.kernel().metadata.arguments.data())
                               : quote(argument.name);
}

AllocationFacts facts_of(const Allocation& allocation, const Launch* launch) {
  AllocationFacts facts{allocation.number, allocation.base, allocation.size};
  const ArgumentMetadata* argument = launch ? argument_for(allocation, *launch) : nullptr;
  if (argument != nullptr) facts.argument = name_of(*argument, *launch);
  facts.made_at = allocation.made_at.to_string();
  if (allocation.freed_at) facts.freed_at = allocation.freed_at->to_string();
  return facts;
}

std::string to_string(const AllocationFacts& facts) {
  const auto clause = [](std::string_view start, const std::string& text) {
    return text.empty() ? "" : cat(start, text);
  };
  return cat("allocation ", facts.number, " (", count_of(facts.size, "byte"), " at ",
             hex(facts.address), clause(", argument ", facts.argument), ')',
             clause(", made at ", facts.made_at), clause(", freed at ", facts.freed_at));
}

}  // namespace wavekiln::observe
