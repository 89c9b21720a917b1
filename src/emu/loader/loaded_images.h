// The images that one device has loaded. Code in one may call into another through a pointer.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <shared_mutex>

#include "emu/semantics/types.h"

namespace wavekiln::emu {

class Image;

class LoadedImages {
 public:
  struct Entry {
    const Image* image;
    u64 serial;  // Tells it from an image that was at its address before.
  };

  void add(const Image& image);
  void remove(const Image& image);
  // The one that a device address lies in, and the same if there is code at that address.
  [[nodiscard]] std::optional<Entry> holding(u64 address) const;
  [[nodiscard]] std::optional<Entry> with_code_at(u64 pc) const;
  // None is unloaded meanwhile.
  void for_each(const std::function<void(const Entry&)>& visit) const;

 private:
  mutable std::shared_mutex mutex_;
  std::map<u64, Entry> by_base_;
  u64 added_ = 0;
};

}  // namespace wavekiln::emu
