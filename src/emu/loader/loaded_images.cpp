#include "emu/loader/loaded_images.h"

#include "emu/loader/image.h"

namespace wavekiln::emu {

void LoadedImages::add(const Image& image) {
  const std::scoped_lock lock(mutex_);
  by_base_[image.base()] = {&image, ++added_};
}

void LoadedImages::remove(const Image& image) {
  const std::scoped_lock lock(mutex_);
  by_base_.erase(image.base());
}

std::optional<LoadedImages::Entry> LoadedImages::holding(u64 address) const {
  const std::shared_lock lock(mutex_);
  const auto after = by_base_.upper_bound(address);
  if (after == by_base_.begin()) return std::nullopt;
  const auto& [base, entry] = *std::prev(after);
  return address - base < entry.image->size() ? std::optional(entry) : std::nullopt;
}

std::optional<LoadedImages::Entry> LoadedImages::with_code_at(u64 pc) const {
  const auto entry = holding(pc);
  return entry && !entry->image->code_at(pc - entry->image->base()).empty() ? entry : std::nullopt;
}

void LoadedImages::for_each(const std::function<void(const Entry&)>& visit) const {
  const std::shared_lock lock(mutex_);
  for (const auto& [base, entry] : by_base_) visit(entry);
}

}  // namespace wavekiln::emu
