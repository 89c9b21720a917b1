#include "api/hip/misses.h"

#include <algorithm>
#include <cstdio>
#include <ranges>

namespace wavekiln::hip {
namespace {

constexpr unsigned most_at_once = 3;
constexpr std::size_t most_open = 3;

}  // namespace

Reply Misses::note(Miss miss) {
  const std::scoped_lock lock(mutex_);
  const auto is_same = [&](const Open& open) { return open.miss.sought == miss.sought; };
  const bool is_repeated = std::erase_if(open_, is_same) != 0;
  const bool explains = !is_repeated && !has_found_after_miss_ && explained_at_once_ < most_at_once;
  if (open_.size() == most_open) open_.pop_front();
  const Miss& kept = open_.emplace_back(Open{std::move(miss), explains}).miss;
  if (!explains) return kept.code;
  ++explained_at_once_;
  return kept.explain();
}

void Misses::note_found(std::string_view sought) {
  const std::scoped_lock lock(mutex_);
  if (std::erase_if(open_, [&](const Open& open) { return open.miss.sought == sought; }) == 0)
    return;
  if (!std::exchange(has_found_after_miss_, true))
    std::fputs("wavekiln: a later call found it, so that was a search and no error\n", stderr);
}

void Misses::print(Open& open) {
  if (!std::exchange(open.is_explained, true))
    print_explanation(open.miss.function, open.miss.code, open.miss.explain());
}

void Misses::explain(Error code) {
  const std::scoped_lock lock(mutex_);
  for (Open& open : std::views::reverse(open_)) {
    if (open.miss.code == code) return print(open);
  }
}

void Misses::explain_all() {
  const std::scoped_lock lock(mutex_);
  std::ranges::for_each(open_, print);
}

Misses& misses() {
  static Misses& all = *new Misses;
  return all;
}

}  // namespace wavekiln::hip
