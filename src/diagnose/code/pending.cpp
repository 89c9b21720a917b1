#include "diagnose/code/pending.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace wavekiln::code {
namespace {

using namespace isa;
using Part = Registers::Part;

// A set has one operation for each key, and is sorted by it.
std::uint32_t key_of(const Pending& pending) {
  const auto& [registers, operation] = std::tie(pending.registers, pending.operation);
  return registers.first << 16 | registers.count << 8 | static_cast<unsigned>(registers.part) << 4 |
         static_cast<unsigned>(operation.unit);
}

bool is_direct_to_lds(const Pending& pending) {
  return pending.is_for_lds() && pending.operation.unit != Unit::lds;
}

}  // namespace

bool Pending::touches(const Registers& other) const {
  return registers.overlaps(other) && (registers.part == other.part ||
                                       registers.part == Part::whole || other.part == Part::whole);
}

bool Pending::survives(const Wait& wait) {
  // The address of a FLAT access may have been in LDS.
  if (is_flat && wait[Counter::lds] == 0) is_on_every_path = false;
  const std::optional<std::uint8_t> remaining = wait[operation.counter];
  if (!remaining) return true;
  if (operation.is_in_order && *remaining <= most_later) is_on_every_path = false;
  return *remaining > needed_count();
}

bool Pending::survives(const Op& op, const Processor& processor) {
  if (op.wait) return survives(*op.wait);
  if (op.is(kind::barrier)) is_before_barrier = false;
  if (op.is(kind::exec_write) && registers.is_vector()) has_same_lanes = false;
  if (!op.operation || !op.operation->is_in_order || !operation.is_in_order) return true;
  // RDNA counts a FLAT instruction in order among the accesses to LDS too.
  const bool shares_counter =
      op.operation->counter == operation.counter ||
      (op.is(kind::flat) && operation.unit == Unit::lds && processor.major >= 10);
  if (!shares_counter) return true;
  const unsigned capacity = capacity_of(operation.counter, processor);
  most_later = std::min(most_later + 1U, capacity);
  if (most_later == capacity) is_on_every_path = false;
  return ++fewest_later < capacity;
}

bool Pending::join(const Pending& other) {
  const auto progress = [this] {
    return std::tuple(fewest_later, most_later, is_on_every_path, is_before_barrier,
                      has_same_lanes);
  };
  const auto before = progress();
  if (other.fewest_later < fewest_later || (other.is_before_barrier && !is_before_barrier))
    place = other.place;
  fewest_later = std::min(fewest_later, other.fewest_later);
  most_later = std::max(most_later, other.most_later);
  is_on_every_path &= other.is_on_every_path;
  is_before_barrier |= other.is_before_barrier;
  has_same_lanes &= other.has_same_lanes;
  is_callers |= other.is_callers;
  return progress() != before;
}

Pending pending_from(const Op& op, const Operation& operation, Place place, Registers destination) {
  return {.registers = destination,
          .operation = operation,
          .place = place,
          .is_flat = op.is(kind::flat),
          .is_before_barrier = op.is(kind::lds_read) || (op.is(kind::lds) && operation.writes_lds)};
}

void PendingSet::keep_if(auto survives) {
  Pending* kept = all_.begin();
  for (Pending& pending : all_) {
    const bool stays = survives(pending);
    if (is_direct_to_lds(pending) && !(stays && pending.is_on_every_path)) has_filled_lds_ = true;
    if (stays) *kept++ = pending;
  }
  all_.erase(kept, all_.end());
}

void PendingSet::wait(const Wait& wait) {
  keep_if([&](Pending& pending) { return pending.survives(wait); });
}

void PendingSet::step(const Op& op, Place place, const Processor& processor) {
  if (!op.operation && !op.wait && !op.is(kind::exec_write | kind::barrier)) return;
  keep_if([&](Pending& pending) { return pending.survives(op, processor); });
  if (!op.operation) return;
  const Operation& operation = *op.operation;
  for (const Registers& destination : op.writes) {
    if (destination.first != reg::scc) add(pending_from(op, operation, place, destination));
  }
  if (operation.writes_lds) add(pending_from(op, operation, place, all_of_lds));
}

void PendingSet::add(Pending pending) {
  auto* older = std::ranges::lower_bound(all_, key_of(pending), {}, key_of);
  if (older == all_.end() || key_of(*older) != key_of(pending)) {
    all_.insert(older, pending);
    return;
  }
  // Loads into LDS fill different parts of it, so a wait for the oldest counts.
  if (is_direct_to_lds(pending)) pending.most_later = older->most_later;
  *older = pending;
}

bool PendingSet::join(const PendingSet& other) {
  bool has_changed = other.has_filled_lds_ && !has_filled_lds_;
  has_filled_lds_ |= other.has_filled_lds_;
  decltype(all_) joined;
  joined.reserve(std::max(all_.size(), other.all_.size()));
  const auto key_at = [](const Pending* at, const auto& all) {
    return at != all.end() ? key_of(*at) : UINT32_MAX;
  };
  const Pending* mine = all_.begin();
  const Pending* theirs = other.all_.begin();
  while (mine != all_.end() || theirs != other.all_.end()) {
    const auto order = key_at(mine, all_) <=> key_at(theirs, other.all_);
    Pending& next = joined.emplace_back(order <= 0 ? *mine++ : *theirs++);
    if (order == 0) {
      has_changed |= next.join(*theirs++);
    } else {
      has_changed |= std::exchange(next.is_on_every_path, false) || order > 0;
    }
  }
  all_ = std::move(joined);
  return has_changed;
}

}  // namespace wavekiln::code
