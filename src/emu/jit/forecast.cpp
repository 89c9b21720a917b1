#include "emu/jit/forecast.h"

#include <algorithm>

#include "emu/jit/idioms.h"

namespace wavekiln::emu::jit {
namespace {

using Form = Fusion::Form;

bool needs_all_lanes(const Segment& segment) {
  return std::ranges::any_of(segment.operations, &Operation::needs_all_lanes);
}

// The logarithm of the widest Outline::exec_grain that it has.
unsigned grain_in(const Wave& wave) {
  if (wave.is_all_active()) return std::countr_zero(wave.lane_count());
  unsigned grain = std::countr_zero(wave.lane_count() / 2);
  for_each_lane_in(wave.exec() ^ wave.exec() << 1, [&](unsigned change) {
    grain = std::min<unsigned>(grain, std::countr_zero(change));
  });
  return grain;
}

// The slots that choose what an operation does, and that nothing before it in the segment writes.
std::vector<u32> selectors_of(const Segment& segment) {
  std::vector<u32> found;
  for (const Operation& operation : segment.operations) {
    const Place last = operation.operands.back().place;
    if (operation.form != Form::lanes || operation.detail == 0 || last.file != Place::File::slots)
      continue;
    const auto writes_it = [&](const Operation& earlier) {
      return earlier.dst.overlaps(last) || earlier.flag_out.overlaps(last);
    };
    if (std::none_of(segment.operations.data(), &operation, writes_it)) found.push_back(last.first);
  }
  return found;
}

}  // namespace

Forecast::Forecast(const Segment& segment, Request::Shape shape)
    : segment_(&segment),
      shape_(shape),
      gathers_(std::ranges::count_if(segment.operations, &Operation::gathers)) {
  for (const u32 slot : selectors_of(segment)) selectors_.try_emplace(slot);
}

void Forecast::note(const Wave& wave) {
  ++samples_;
  narrow_groups_ += divide_up(std::popcount(wave.exec()), NarrowGroup::size);
  for (LaneMask rest = wave.exec(); rest != 0; rest >>= NarrowGroup::size)
    unpacked_groups_ += (rest & first_lanes(NarrowGroup::size)) != 0 ? 1 : 0;
  ++grains_[grain_in(wave)];
  for (auto gather = gathers_.begin(); const Operation& operation : segment_->operations) {
    if (operation.gathers() && wave.exec() != 0) gather++->note(operation, wave, shape_.simd);
  }
  for (auto& [slot, steady] : selectors_) steady.note(wave.get<u32>(slot));
}

bool Forecast::is_worth_compiling() const {
  const bool is_never_full = samples_ > 0 && grains_[std::countr_zero(shape_.lane_count)] == 0;
  return !caution.gave_up && !(needs_all_lanes(*segment_) && is_never_full);
}

bool Forecast::has_scattered_lanes() const {
  return 5 * narrow_groups_ * NarrowGroup::size < 3 * samples_ * shape_.lane_count &&
         5 * narrow_groups_ < 4 * unpacked_groups_;
}

u8 Forecast::grain_of_exec() const {
  if (caution.with_exec || samples_ == 0) return 1;
  u32 fitting = 0;
  for (u8 grain = shape_.lane_count; grain >= vector_lanes_of(shape_.simd); grain /= 2) {
    fitting += grains_[std::countr_zero(grain)];
    if (is_nearly_all(fitting, samples_)) return grain;
  }
  return 1;
}

Recipe Forecast::recipe() const {
  Recipe recipe{.outline = segment_->outline,
                .operations = segment_->operations,
                .overwritten_inputs = segment_->overwritten_inputs};
  if (needs_all_lanes(*segment_)) {
    recipe.outline.exec_grain = shape_.lane_count;
  } else if (std::ranges::any_of(recipe.operations, &Operation::works_on_rows)) {
    recipe.outline.exec_grain = grain_of_exec();
  }
  for (auto gather = gathers_.begin(); Operation& operation : recipe.operations) {
    if (operation.gathers())
      gather++->specialise(operation, caution.trust, shape_.simd, recipe.patterns);
  }
  for (const auto& [slot, steady] : selectors_) {
    if (caution.trust == Trust::whole_waves && samples_ > 0 &&
        is_nearly_all(steady.votes, samples_))
      recipe.steady_slots.push_back({slot, steady.value});
  }
  for (const Fusion* fusion : segment_->fusions) {
    if (fusion->usual != nullptr &&
        caution.trust <= (is_idiom(fusion) ? Trust::idioms : Trust::strides)) {
      recipe.functions.push_back({fusion->usual->function->name(), fusion->usual->guard->name()});
    } else {
      recipe.functions.push_back({fusion->function != nullptr ? fusion->function->name() : ""});
    }
  }
  return recipe;
}

}  // namespace wavekiln::emu::jit
