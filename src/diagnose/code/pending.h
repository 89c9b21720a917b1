// The memory operations that may still be outstanding at some point of a program.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include "diagnose/code/text.h"

namespace wavekiln::code {

// Stands for all of LDS, so that what writes it is followed as a load into a register is.
inline constexpr isa::Registers all_of_lds{isa::reg::count, 1};

struct Pending {
  isa::Registers registers;
  isa::Operation operation;
  Place place = 0;
  // The bounds, over all paths, on how many in-order operations followed it on its counter.
  std::uint8_t fewest_later = 0;
  std::uint8_t most_later = 0;
  bool is_on_every_path = true;
  bool is_flat = false;
  bool is_before_barrier = false;  // It accesses LDS, and no barrier has followed it yet.
  bool has_same_lanes = true;      // EXEC was not written since.
  bool is_callers = false;         // It was outstanding when this function was called.
  // Where a wait was missed that may have been meant for this one too.
  std::optional<Place> missed_wait{};

  [[nodiscard]] bool is_for_lds() const { return registers.first == all_of_lds.first; }
  [[nodiscard]] bool touches(const isa::Registers& other) const;
  // The largest count that a wait for it may leave.
  [[nodiscard]] unsigned needed_count() const { return operation.is_in_order ? fewest_later : 0; }

  // These say whether it may still be outstanding afterwards.
  bool survives(const isa::Wait& wait);
  bool survives(const Op& op, const Processor& processor);

  // Takes in the like operation of another path. True if that changes anything.
  bool join(const Pending& other);
};

// What `op` leaves outstanding for one of its destinations.
Pending pending_from(const Op& op, const isa::Operation& operation, Place place,
                     isa::Registers destination);

class PendingSet {
 public:
  void wait(const isa::Wait& wait);
  void step(const Op& op, Place place, const Processor& processor);

  // Takes in another path. True if that changes anything.
  bool join(const PendingSet& other);

  [[nodiscard]] std::span<const Pending> all() const { return all_; }
  [[nodiscard]] std::span<Pending> all() { return all_; }
  // Whether some load straight into LDS may have been waited for.
  [[nodiscard]] bool has_filled_lds() const { return has_filled_lds_; }

 private:
  void add(Pending pending);
  void keep_if(auto survives);

  llvm::SmallVector<Pending, 0> all_;  // One for each destination and unit.
  bool has_filled_lds_ = false;
};

}  // namespace wavekiln::code
