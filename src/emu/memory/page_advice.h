// What a program has advised of its managed memory. The emulator has nothing to move, and only
// remembers it, since programs ask again.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

namespace wavekiln::emu {

// A value for each key and each address. It is zero until it is set.
class PageAdvice {
 public:
  void set(std::uint64_t first, std::uint64_t end, std::uint64_t key, std::uint64_t value) {
    const std::scoped_lock lock(mutex_);
    Steps& steps = by_key_[key];
    const std::uint64_t after = value_at(steps, end);
    steps.erase(steps.lower_bound(first), steps.upper_bound(end));
    if (value_at(steps, first) != value) steps[first] = value;
    if (after != value) steps[end] = after;
  }

  // Empty if the addresses differ.
  [[nodiscard]] std::optional<std::uint64_t> get(std::uint64_t first, std::uint64_t end,
                                                 std::uint64_t key) {
    const std::scoped_lock lock(mutex_);
    const Steps& steps = by_key_[key];
    const auto next = steps.upper_bound(first);
    if (next != steps.end() && next->first < end) return std::nullopt;
    return value_at(steps, first);
  }

  void forget(std::uint64_t first, std::uint64_t end) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, steps] : by_key_) set(first, end, key, 0);
  }

 private:
  using Steps = std::map<std::uint64_t, std::uint64_t>;  // Each value holds up to the next.

  static std::uint64_t value_at(const Steps& steps, std::uint64_t address) {
    const auto after = steps.upper_bound(address);
    return after != steps.begin() ? std::prev(after)->second : 0;
  }

  std::recursive_mutex mutex_;
  std::map<std::uint64_t, Steps> by_key_;
};

}  // namespace wavekiln::emu
