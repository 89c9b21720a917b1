#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "support/text.h"
#include "wavekiln/result.h"

namespace wavekiln::hip {

// The objects behind one kind of HIP handle. Handles are numbers that are never used again, so a
// stale one is an error and not a crash.
template <class Handle, class T>
class HandleTable {
 public:
  HandleTable(const char* noun, const char* rule) : noun_(noun), rule_(rule) {}

  Handle add(std::shared_ptr<T> object) {
    const std::scoped_lock lock(mutex_);
    const auto handle = reinterpret_cast<Handle>(next_ += 16);  // NOLINT(performance-no-int-to-ptr)
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  // For a handle that is an address, through which programs or kernels read.
  void add_at(Handle handle, std::shared_ptr<T> object) {
    const std::scoped_lock lock(mutex_);
    objects_.emplace(handle, std::move(object));
  }

  Result<std::shared_ptr<T>> find(Handle handle) const {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(handle);
    if (found == objects_.end()) return unknown(handle);
    return found->second;
  }

  // Whether or not it is still live.
  bool has_given(Handle handle) const {
    const std::scoped_lock lock(mutex_);
    const auto number = reinterpret_cast<std::uintptr_t>(handle);
    return number > first && number <= next_;
  }

  // The caller drops the object outside the lock, since that may wait for the device.
  Result<std::shared_ptr<T>> take(Handle handle) {
    const std::scoped_lock lock(mutex_);
    const auto node = objects_.extract(handle);
    if (!node) return unknown(handle);
    return node.mapped();
  }

  void remove_if(auto predicate) {
    std::vector<std::shared_ptr<T>> removed;
    const std::scoped_lock lock(mutex_);
    std::erase_if(objects_, [&](const auto& entry) {
      return predicate(*entry.second) && removed.emplace_back(entry.second);
    });
  }

  std::vector<std::shared_ptr<T>> all() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<T>> objects;
    for (const auto& [handle, object] : objects_) objects.push_back(object);
    return objects;
  }

 private:
  Diagnostic unknown(Handle handle) const {
    return {Status::invalid_argument, rule_,
            cat(hex(reinterpret_cast<std::uintptr_t>(handle)), " is not a live ", noun_),
            cat("check that the ", noun_, " was created, and has not been destroyed")};
  }

  static constexpr std::uintptr_t first = 0x10000;

  const char* noun_;
  const char* rule_;
  mutable std::mutex mutex_;
  std::map<Handle, std::shared_ptr<T>> objects_;
  std::uintptr_t next_ = first;
};

}  // namespace wavekiln::hip
