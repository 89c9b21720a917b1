#include "emu/jit/dependences.h"

#include <algorithm>

namespace wavekiln::emu::jit {
namespace {

using Form = Fusion::Form;

// There is a temporary to keep the old value of each.
constexpr std::size_t most_written_rows = row::first_vgpr - row::first_temporary;

bool any_in(const auto& set, Place place) {
  bool found = false;
  for (unsigned at = place.first; at < place.end(); ++at) found |= set[at];
  return found;
}

bool may_reach_scratch(const Operation& operation) {
  return operation.may_reach_allocations() || operation.form == Form::in_scratch;
}

}  // namespace

bool Dependences::admit(Operation& operation, const Fusion& fusion) {
  // What other waves may see cannot be taken back, so its segment must never be abandoned.
  has_shared_store_ |= operation.form == Form::contiguous_store;
  if (!std::exchange(is_empty_, false) && has_shared_store_) return false;

  const bool is_per_lane = operation.works_on_rows();
  bool needs_late = false;
  operation.for_each_read([&](Place place) {
    needs_late |= any_late(place) && !(is_per_lane && is_only_own_flag(operation, place));
  });
  const bool can_be_late = operation.form == Form::scalars || operation.form == Form::copy;
  if (needs_late && !can_be_late) return false;
  if (has_changed_exec_ && (is_per_lane || operation.needs_all_lanes())) return false;
  if (!has_rows_for_early_work(operation)) return false;
  if (may_reach_scratch(operation)) {
    if (!keeps_order_in_memory(operation)) return false;
    accesses_.push_back(operation);
  }

  const auto logic = needs_late ? mask_logic_of({operation, &fusion}) : std::nullopt;
  operation.on_flags = logic && is_on_flags(*logic) ? logic->table.value_or(0) : 0;
  operation.is_late = needs_late;
  note_write(operation.dst, needs_late);
  note_write(operation.flag_out, needs_late || is_per_lane);
  if (is_per_lane && operation.flag_out) lane_flags_.push_back(operation.flag_out);
  if (operation.on_flags != 0) lane_flags_.push_back(operation.result());
  return written_rows_.count() <= most_written_rows;
}

bool Dependences::any_late(Place place) const {
  return place.file == Place::File::slots && any_in(late_, place);
}

// A lane need not wait for the others to read the flag that it has itself given.
bool Dependences::is_only_own_flag(const Operation& operation, Place place) const {
  unsigned uses = 0;
  operation.for_each_read([&](Place other) { uses += other == place ? 1 : 0; });
  return uses == 1 && place == operation.flag_in && std::ranges::count(lane_flags_, place) != 0;
}

bool Dependences::is_on_flags(const MaskLogic& logic) const {
  return std::ranges::all_of(logic.operands, [&](const Operand& operand) {
    const Place place = operand.place;
    return !place || (place.count == logic.result.count &&
                      (!any_late(place) || std::ranges::count(lane_flags_, place) != 0));
  });
}

// A gather takes its bearings from the address of one lane.
bool Dependences::has_rows_for_early_work(const Operation& operation) const {
  if (!operation.gathers() && operation.form != Form::read_lane) return true;
  return std::ranges::all_of(operation.operands, [&](const Operand& operand) {
    const Place place = operand.place;
    return place.file != Place::File::rows || (place.is_vgpr() && !any_in(written_rows_, place));
  });
}

// Only two spills can be told apart.
bool Dependences::may_overlap(const Operation& first, const Operation& second) const {
  const auto is_spill = [&](const Operation& it) {
    return it.form == Form::in_scratch && !it.gathers() &&
           !any_in(written_slots_, it.uniform.place);
  };
  return !is_spill(first) || !is_spill(second) || first.uniform != second.uniform ||
         (first.offset < second.offset + second.bytes &&
          second.offset < first.offset + first.bytes);
}

// Only spills get here among stores. The interpreter may have to load again what an abandoned
// segment has loaded, so that must stay as it is. Within scratch each lane has its own memory, so a
// batch may load what it has stored before the other batches have.
bool Dependences::keeps_order_in_memory(const Operation& access) const {
  return std::ranges::none_of(accesses_, [&](const Operation& earlier) {
    if (!access.is_store && !earlier.is_store) return false;
    const bool has_one_layout = access.form == earlier.form &&
                                access.operands[2] == earlier.operands[2] &&
                                !any_in(written_slots_, access.operands[2].place);
    return !has_one_layout || (!earlier.is_store && may_overlap(earlier, access));
  });
}

void Dependences::note_write(Place place, bool is_late) {
  for (unsigned at = place.first; at < place.end(); ++at) {
    if (place.is_vgpr()) written_rows_.set(at);
    if (place.file != Place::File::slots) continue;
    written_slots_.set(at);
    late_[at] = is_late;
    has_changed_exec_ |= at / 2 == slot::exec / 2;
    std::erase_if(lane_flags_, [&](Place flag) { return flag.first <= at && at < flag.end(); });
  }
}

}  // namespace wavekiln::emu::jit
