#include "emu/passes/live_lanes.h"

#include <algorithm>

namespace wavekiln::emu {
namespace {

using Masks = std::optional<std::vector<u16>>;

// Which of two operands have all the lanes of a result.
enum class Bound : u8 { none, first, second, each, both_together };

Bound bound_of(isa::Opcode opcode) {
  using enum isa::Opcode;
  switch (opcode) {
    case s_mov_b32:
    case s_mov_b64:
    case s_andn2_b32:
    case s_andn2_b64:
    case s_andn2_saveexec_b32:
    case s_andn2_saveexec_b64: return Bound::first;
    case s_andn1_saveexec_b32:
    case s_andn1_saveexec_b64: return Bound::second;
    case s_and_b32:
    case s_and_b64:
    case s_and_saveexec_b32:
    case s_and_saveexec_b64: return Bound::each;
    case s_or_b32:
    case s_or_b64:
    case s_or_saveexec_b32:
    case s_or_saveexec_b64:
    case s_xor_b32:
    case s_xor_b64:
    case s_xor_saveexec_b32:
    case s_xor_saveexec_b64:
    case s_cselect_b32:
    case s_cselect_b64: return Bound::both_together;
    default: return Bound::none;
  }
}

// The other slots may change without being named.
bool may_hold_mask(u16 first) {
  return first < slot::flat_scratch || first == slot::vcc || first == slot::exec ||
         first == slot::discard;
}

Masks holding(Scalar operand) {
  if (operand.is_constant()) return operand.constant == 0 ? Masks(std::in_place) : std::nullopt;
  return may_hold_mask(operand.slot) ? Masks(std::vector{operand.slot}) : std::nullopt;
}

Masks holding(Bound bound, Scalar first, Scalar second) {
  Masks of_first = holding(first);
  Masks of_second = holding(second);
  switch (bound) {
    case Bound::none: return std::nullopt;
    case Bound::first: return of_first;
    case Bound::second: return of_second;
    case Bound::each: return second.slot == slot::exec || !of_first ? of_second : of_first;
    case Bound::both_together:
      if (!of_first || !of_second) return std::nullopt;
      of_first->insert(of_first->end(), of_second->begin(), of_second->end());
      return of_first;
  }
}

// Empty if it is not one of the usual operations on masks.
std::vector<MaskWrite> understood_writes(const MicroOp& op, Bound bound, u8 mask_slots) {
  const Scalar exec = in_slots(slot::exec);
  switch (op.primitive->fusion.form) {
    case Fusion::Form::lanes: return {{op.flag_out, holding(exec)}};
    case Fusion::Form::scalars: return {{op.dst, holding(bound, op.scalar[0], op.scalar[1])}};
    case Fusion::Form::copy: return {{op.flag_out, holding(in_slots(op.flag_in.first))}};
    case Fusion::Form::on_exec:
      if (bound == Bound::none || op.dst.first == slot::exec) return {};
      return {{op.dst, holding(exec)},
              {slots(slot::exec, mask_slots), holding(bound, op.scalar[0], exec)}};
    default: return {};
  }
}

}  // namespace

std::vector<MaskWrite> mask_writes_of(const Lowered& lowered, const MicroOp& op, bool is_plain,
                                      u8 mask_slots) {
  if (is_plain && lowered.instruction) {
    const Bound bound =
        lowered.ops.size() == 1 ? bound_of(lowered.instruction->opcode) : Bound::none;
    std::vector<MaskWrite> writes = understood_writes(op, bound, mask_slots);
    if (!writes.empty() && writes.front().to.count == mask_slots) return writes;
  }
  std::vector<MaskWrite> writes;
  op.for_each_write([&](Place place) {
    if (place.file == Place::File::slots) writes.push_back({place});
  });
  if (op.writes(state::exec)) writes.push_back({slots(slot::exec, 2)});
  if (op.writes(state::any_sgpr)) writes.push_back({slots(0, slot::exec)});
  return writes;
}

std::vector<MaskRead> mask_reads_of(const Lowered& lowered, const MicroOp& op, u8 mask_slots) {
  using enum MaskRead::Where;
  const Fusion::Form form = op.primitive->fusion.form;
  if (form == Fusion::Form::lanes && op.flag_in) return {{op.flag_in, active}};
  if (!lowered.instruction || lowered.ops.size() != 1 || op.dst.count != mask_slots) return {};
  const Bound bound = bound_of(lowered.instruction->opcode);
  const bool saves_exec = form == Fusion::Form::on_exec;
  std::vector<MaskRead> reads;
  for (unsigned index = 0; index < 2 && bound != Bound::none; ++index) {
    const Scalar operand = op.scalar[index];
    const bool meets_exec = saves_exec || op.scalar[1 - index].slot == slot::exec;
    if (operand.is_constant() || operand.dwords != mask_slots || operand.slot == slot::scc)
      continue;
    const Place from = slots(operand.slot, mask_slots);
    if (bound == Bound::each && meets_exec) {
      reads.push_back({from, active});
    } else if (!saves_exec) {
      reads.push_back({from, bound == Bound::first && index == 0 && meets_exec ? as_result_inactive
                                                                               : as_result});
    }
  }
  return reads;
}

LiveLanes LiveLanes::all() {
  LiveLanes live;
  live.exposed_.set();
  return live;
}

void LiveLanes::add(u16 mask, const RegisterBits& vgprs) {
  if (vgprs.any()) by_mask_[mask] |= vgprs;
}

void LiveLanes::read_in_active_lanes(const RegisterBits& vgprs) { add(slot::exec, vgprs); }

void LiveLanes::write_in_active_lanes(const RegisterBits& vgprs) {
  const auto active = by_mask_.find(slot::exec);
  if (active == by_mask_.end()) return;
  active->second &= ~vgprs;
  if (active->second.none()) by_mask_.erase(active);
}

void LiveLanes::write_in_all_lanes(const RegisterBits& registers) {
  exposed_ &= ~registers;
  for (auto& [mask, live] : by_mask_) live &= ~registers;
  std::erase_if(by_mask_, [](const auto& entry) { return entry.second.none(); });
}

void LiveLanes::read_mask(MaskRead read, Place result, const LiveLanes& after) {
  for (unsigned index = 0; index < read.from.count; ++index) {
    const auto source = RegisterBits().set(read.from.first + index);
    if (read.where == MaskRead::Where::active) {
      read_in_active_lanes(source);
      continue;
    }
    if (after.exposed_[result.first + index]) exposed_ |= source;
    for (const auto& [mask, live] : after.by_mask_) {
      if (live[result.first + index] &&
          (mask != slot::exec || read.where == MaskRead::Where::as_result))
        add(mask, source);
    }
  }
}

void LiveLanes::write_masks(const std::vector<MaskWrite>& writes, u8 mask_slots) {
  std::vector<std::pair<u16, RegisterBits>> moved;
  for (const auto& [to, within] : writes) {
    std::erase_if(by_mask_, [&](const auto& entry) {
      const auto& [mask, vgprs] = entry;
      if (!to.overlaps(slots(mask, mask_slots))) return false;
      if (within && to.first == mask) {
        for (const u16 source : *within) moved.emplace_back(source, vgprs);
      } else {
        exposed_ |= vgprs;
      }
      return true;
    });
  }
  for (const auto& [mask, vgprs] : moved) add(mask, vgprs);
}

RegisterBits LiveLanes::beyond_active_lanes() const {
  RegisterBits live = exposed_;
  for (const auto& [mask, vgprs] : by_mask_) {
    if (mask != slot::exec) live |= vgprs;
  }
  return live;
}

RegisterBits LiveLanes::in_any_lane() const {
  RegisterBits live = exposed_;
  for (const auto& [mask, vgprs] : by_mask_) live |= vgprs;
  return live;
}

void LiveLanes::operator|=(const LiveLanes& other) {
  exposed_ |= other.exposed_;
  for (const auto& [mask, vgprs] : other.by_mask_) add(mask, vgprs);
}

}  // namespace wavekiln::emu
