#include "emu/jit/segment.h"

#include <bitset>

#include "emu/jit/idioms.h"
#include "emu/jit/unneeded.h"

namespace wavekiln::emu::jit {
namespace {

std::vector<Row> inputs_overwritten_by(std::span<const Operation> operations,
                                       const Registers& live) {
  std::vector<Row> overwritten;
  std::bitset<row::count> read;
  std::bitset<row::count> written;
  for (const Operation& operation : operations) {
    operation.for_each_read([&](Place place) {
      for (unsigned row = place.first; place.is_vgpr() && row < place.end(); ++row) read.set(row);
    });
    const Place dst = operation.dst;
    for (unsigned row = dst.first; dst.is_vgpr() && row < dst.end(); ++row) {
      if (read[row] && !written[row] && live.has_row(row)) overwritten.push_back(row);
      written.set(row);
    }
  }
  return overwritten;
}

}  // namespace

bool Segment::extend(std::span<const Fused> more, Dependences& dependences) {
  const std::size_t before = operations.size();
  for (const auto& [operation, fusion] : more) {
    fusions.push_back(fusion);
    if (dependences.admit(operations.emplace_back(operation), *fusion) &&
        operations.size() <= most_operations)
      continue;
    operations.resize(before);
    fusions.resize(before);
    return false;
  }
  return true;
}

void Segment::prepare(const Liveness& liveness) {
  outline.live = liveness.at(end);
  outline.live_in_inactive_lanes = liveness.around(address).in_inactive_lanes;
  shorten_idioms(*this);
  drop_unneeded_operations(*this);
}

void Segment::prepare_for_chain(const Liveness& liveness) {
  // This comes first, because the interpreter also does the operations that the code leaves out.
  overwritten_inputs = inputs_overwritten_by(operations, liveness.at(end));
  prepare(liveness);
}

}  // namespace wavekiln::emu::jit
