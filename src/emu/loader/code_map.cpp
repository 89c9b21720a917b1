#include "emu/loader/code_map.h"

#include <algorithm>

namespace wavekiln::emu {

std::optional<u32> CodeMap::foreign_address_at(u64 pc) {
  const auto found = own_.neighbours().with_code_at(pc);
  if (!found) return std::nullopt;
  const u64 offset = pc - found->image->base();
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find(foreign_, found->serial, &Placed::serial);
  if (known != foreign_.end()) return known->first + offset;

  // With a gap, so that code which runs past the end of one image is not in the next.
  const u64 first = align_up(end_ + 1, page_bytes);
  if (!fits(first, found->image->size(), UINT32_MAX)) return std::nullopt;
  foreign_.push_back({found->image, found->serial, static_cast<u32>(first)});
  end_ = first + found->image->size();
  return first + offset;
}

CodeMap::Placed CodeMap::holder_of(u32 address) const {
  if (address <= own_.size()) return {&own_, 0, 0};
  const std::shared_lock lock(mutex_);
  return *std::prev(std::ranges::upper_bound(foreign_, address, {}, &Placed::first));
}

u64 CodeMap::base_of(u32 address) const {
  const Placed in = holder_of(address);
  return in.image->base() - in.first;
}

ByteView CodeMap::code_at(u32 address) const {
  const Placed in = holder_of(address);
  return in.image->code_at(address - in.first);
}

std::optional<isa::Instruction> CodeMap::decode(u32 address) const {
  const Placed in = holder_of(address);
  return in.image->decode(address - in.first, is_wave32_);
}

isa::Effects CodeMap::effects(u32 address, isa::Banks banks) const {
  const Placed in = holder_of(address);
  return in.image->effects(address - in.first, is_wave32_, banks);
}

std::string CodeMap::describe(u32 address) const {
  const Placed in = holder_of(address);
  return in.image->describe(address - in.first, is_wave32_);
}

SourceLocation CodeMap::source_of(u32 address) const {
  const Placed in = holder_of(address);
  return in.image->source_of(address - in.first);
}

}  // namespace wavekiln::emu
