#include "doctor/code/pending.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace wavekiln::code {
namespace {

using namespace isa;
using Part = Registers::Part;

bool are_alike(const Pending& a, const Pending& b) {
  return a.registers.first == b.registers.first && a.registers.count == b.registers.count &&
         a.registers.part == b.registers.part && a.operation == b.operation;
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
  if (op.is(kind::exec_write) && registers.is_vector()) has_same_lanes = false;
  if (!op.operation || op.operation->counter != operation.counter || !op.operation->is_in_order ||
      !operation.is_in_order) {
    return true;
  }
  const unsigned capacity = capacity_of(operation.counter, processor);
  most_later = std::min(most_later + 1U, capacity);
  if (most_later == capacity) is_on_every_path = false;
  return ++fewest_later < capacity;
}

bool Pending::operator==(const Pending& other) const {
  const auto progress = [](const Pending& one) {
    return std::tuple(one.fewest_later, one.most_later, one.is_on_every_path, one.has_same_lanes);
  };
  return are_alike(*this, other) && progress(*this) == progress(other);
}

Pending pending_from(const Op& op, const Operation& operation, Place place, Registers destination) {
  const llvm::StringRef name = op.mnemonic;
  if (name.contains("_d16") && !name.contains("format"))
    destination.part = name.contains("_d16_hi") ? Part::high_half : Part::low_half;
  return {.registers = destination,
          .operation = operation,
          .place = place,
          .is_flat = op.is(kind::flat)};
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
  if (!op.operation && !op.wait && !op.is(kind::exec_write)) return;
  keep_if([&](Pending& pending) { return pending.survives(op, processor); });
  if (!op.operation) return;
  const Operation& operation = *op.operation;
  for (const Registers& destination : op.writes) {
    if (destination.first != reg::scc) add(pending_from(op, operation, place, destination));
  }
  if (operation.writes_lds) add(pending_from(op, operation, place, all_of_lds));
}

void PendingSet::forget(const Registers& registers) {
  llvm::erase_if(all_, [&](const Pending& pending) { return pending.touches(registers); });
}

void PendingSet::add(Pending pending) {
  Pending* older = find_like(pending);
  if (older == nullptr) return all_.push_back(pending);
  // Loads into LDS fill different parts of it, so a wait for the oldest counts.
  if (is_direct_to_lds(pending)) pending.most_later = older->most_later;
  *older = pending;
}

Pending* PendingSet::find_like(const Pending& pending) {
  auto* found = llvm::find_if(all_, [&](const Pending& one) { return are_alike(one, pending); });
  return found != all_.end() ? found : nullptr;
}

bool PendingSet::join(const PendingSet& other) {
  bool has_changed = other.has_filled_lds_ && !has_filled_lds_;
  has_filled_lds_ |= other.has_filled_lds_;
  for (Pending& mine : all_) {
    if (llvm::none_of(other.all_, [&](const Pending& theirs) { return are_alike(mine, theirs); }))
      has_changed |= std::exchange(mine.is_on_every_path, false);
  }
  for (const Pending& theirs : other.all_) {
    Pending* mine = find_like(theirs);
    if (mine == nullptr) {
      all_.emplace_back(theirs).is_on_every_path = false;
      has_changed = true;
      continue;
    }
    const Pending before = *mine;
    if (theirs.fewest_later < mine->fewest_later) mine->place = theirs.place;
    mine->fewest_later = std::min(mine->fewest_later, theirs.fewest_later);
    mine->most_later = std::max(mine->most_later, theirs.most_later);
    mine->is_on_every_path &= theirs.is_on_every_path;
    mine->has_same_lanes &= theirs.has_same_lanes;
    has_changed |= *mine != before;
  }
  return has_changed;
}

}  // namespace wavekiln::code
