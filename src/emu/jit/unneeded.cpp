#include "emu/jit/unneeded.h"

#include <bitset>

namespace wavekiln::emu::jit {
namespace {

bool only_computes(const Operation& operation) {
  using enum Fusion::Form;
  return operation.form == lanes || operation.form == scalars || operation.form == copy;
}

class Needed {
 public:
  explicit Needed(const Registers& live) {
    for (unsigned at = row::first_vgpr; at < row::count; ++at) rows_[at] = live.has_row(at);
    for (unsigned at = 0; at < slot::count; ++at) slots_[at] = live.needs_slot(at);
  }

  // Says whether any of it was needed.
  bool exchange(Place place, bool is_needed) {
    auto& set = place.file == Place::File::rows ? rows_ : slots_;
    bool was_needed = false;
    for (unsigned at = place.first; at < place.end(); ++at) {
      was_needed |= set[at];
      set[at] = is_needed;
    }
    return was_needed;
  }

 private:
  std::bitset<std::max<std::size_t>(row::count, slot::count)> rows_, slots_;
};

}  // namespace

void drop_unneeded_operations(Segment& segment) {
  Needed needed(segment.outline.live);
  for (auto at = std::ssize(segment.operations); at-- > 0;) {
    const Operation& operation = segment.operations[at];
    const bool gives_value = needed.exchange(operation.dst, false);
    const bool gives_flag = needed.exchange(operation.flag_out, false);
    if (gives_value || gives_flag || !only_computes(operation)) {
      operation.for_each_read([&](Place place) { needed.exchange(place, true); });
    } else {
      segment.operations.erase(segment.operations.begin() + at);
      segment.fusions.erase(segment.fusions.begin() + at);
    }
  }
}

}  // namespace wavekiln::emu::jit
