#include "emu/jit/forecast.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "emu/memory/aperture.h"

namespace wavekiln::emu::jit {
namespace {

using Form = Fusion::Form;

// A wave for which an expectation fails costs several times what the others save.
bool is_nearly_all(u32 part, u32 whole) { return whole - part <= whole / 16; }

bool needs_all_lanes(const Segment& segment) {
  return std::ranges::any_of(segment.operations, &Operation::needs_all_lanes);
}

// Between the addresses of neighbouring lanes, of which at least two are active.
std::optional<u32> stride_in(const Operation& gather, const Wave& wave) {
  const LaneMask exec = wave.exec();
  const Lanes& low = wave.rows[gather.operands[0].place.first];
  const Lanes& high = wave.rows[gather.operands[1].place.first];
  const unsigned first = first_lane(exec);
  const unsigned second = first_lane(exec & (exec - 1));
  const u32 stride = (low[second] - low[first]) / (second - first);
  bool is_even = true;
  for_each_lane_in(exec, [&](unsigned lane) {
    is_even &= low[lane] == low[first] + (lane - first) * stride && high[lane] == high[first];
  });
  return is_even ? std::optional(stride) : std::nullopt;
}

}  // namespace

void Forecast::note(const Segment& segment, const Wave& wave, HostSimd simd) {
  ++samples_;
  partial_samples_ += wave.is_all_active() ? 0 : 1;
  votes_.resize(std::ranges::count_if(segment.operations, &Operation::gathers));
  for (auto votes = votes_.begin(); const Operation& operation : segment.operations) {
    if (!operation.gathers() || wave.exec() == 0) continue;
    auto& [strides, memories, pattern, for_pattern] = *votes++;
    const Lanes& low = wave.rows[operation.operands[0].place.first];
    for_pattern += pattern.agrees_with(low, wave.exec(), vector_lanes_of(simd)) ? 1 : 0;
    const u32 high = wave.rows[operation.operands[1].place.first][first_lane(wave.exec())];
    ++memories[high == shared_aperture ? 1 : high == private_aperture ? 2 : 0];
    if (!std::has_single_bit(wave.exec()))
      ++strides[std::min(stride_in(operation, wave).value_or(UINT32_MAX), widest_stride + 1)];
  }
}

bool Forecast::is_worth_compiling(const Segment& segment) const {
  const bool is_never_full = samples_ > 0 && partial_samples_ == samples_;
  return !caution.gave_up && !(needs_all_lanes(segment) && is_never_full);
}

// With no votes for a stride, one lane was active at a time.
void Forecast::specialise(Operation& gather, const Votes& votes) const {
  const auto& [strides, memories, pattern, for_pattern] = votes;
  if (gather.form == Form::in_flat) {
    constexpr std::array forms{Form::in_global, Form::in_lds, Form::in_scratch};
    gather.form = forms[std::ranges::max_element(memories) - memories.begin()];
    if (gather.form != Form::in_scratch) gather.operands[2] = {UINT32_MAX};
  }
  const auto* most = gather.form == Form::in_scratch
                         ? strides.begin()
                         : std::max_element(strides.begin(), strides.end() - 1);
  if (caution.with_values || samples_ == 0) return;
  if (gather.form != Form::pull &&
      is_nearly_all(*most, std::reduce(strides.begin(), strides.end()))) {
    gather.stride = most - strides.begin();
  } else if (const std::optional<Pattern> found = pattern.pattern();
             found && !caution.with_patterns && gather.form != Form::in_scratch &&
             is_nearly_all(for_pattern, std::reduce(memories.begin(), memories.end()))) {
    gather.pattern = *found;
    gather.has_pattern = true;
  }
}

Recipe Forecast::recipe_for(const Segment& segment) const {
  Recipe recipe{segment.outline, segment.operations};
  const bool has_work_on_rows = std::ranges::any_of(recipe.operations, &Operation::works_on_rows);
  recipe.outline.is_all_active =
      needs_all_lanes(segment) || (has_work_on_rows && !caution.with_exec && samples_ > 0 &&
                                   is_nearly_all(samples_ - partial_samples_, samples_));
  for (std::size_t gathers = 0; Operation& operation : recipe.operations) {
    if (operation.gathers()) specialise(operation, votes_.empty() ? Votes() : votes_[gathers++]);
  }
  for (const Fusion* fusion : segment.fusions) {
    if (fusion->usual != nullptr && !caution.with_values) {
      recipe.functions.push_back({fusion->usual->function->name(), fusion->usual->guard->name()});
    } else {
      recipe.functions.push_back({fusion->function != nullptr ? fusion->function->name() : ""});
    }
  }
  return recipe;
}

}  // namespace wavekiln::emu::jit
