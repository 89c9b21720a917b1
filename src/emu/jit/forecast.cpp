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

void Forecast::GatherVotes::note(const Operation& gather, const Wave& wave, HostSimd simd) {
  const LaneMask exec = wave.exec();
  const Lanes& low = wave.rows[gather.operands[0].place.first];
  const u32 high = wave.rows[gather.operands[1].place.first][first_lane(exec)];
  ++memories[high == shared_aperture ? 1 : high == private_aperture ? 2 : 0];
  pattern.note(low, exec, vector_lanes_of(simd));
  if (gather.form == Form::pull) {
    Pattern seen{};
    for_each_lane_in(exec, [&](unsigned lane) { seen[lane] = low[lane]; });
    addresses.note(seen);
  } else if (!std::has_single_bit(exec)) {
    ++strides[std::min(stride_in(gather, wave).value_or(UINT32_MAX), widest_stride + 1)];
  }
}

void Forecast::note(const Segment& segment, const Wave& wave, HostSimd simd) {
  ++samples_;
  ++grains_[grain_in(wave)];
  gathers_.resize(std::ranges::count_if(segment.operations, &Operation::gathers));
  for (auto votes = gathers_.begin(); const Operation& operation : segment.operations) {
    if (operation.gathers() && wave.exec() != 0) votes++->note(operation, wave, simd);
  }
  const std::vector<u32> selectors = selectors_of(segment);
  selectors_.resize(selectors.size());
  for (auto steady = selectors_.begin(); const u32 slot : selectors)
    steady++->note(wave.get<u32>(slot));
}

bool Forecast::is_worth_compiling(const Segment& segment, Request::Shape shape) const {
  const bool is_never_full = samples_ > 0 && grains_[std::countr_zero(shape.lane_count)] == 0;
  return !caution.gave_up && !(needs_all_lanes(segment) && is_never_full);
}

u8 Forecast::grain_of_exec(Request::Shape shape) const {
  if (caution.with_exec || samples_ == 0) return 1;
  u32 fitting = 0;
  for (u8 grain = shape.lane_count; grain >= vector_lanes_of(shape.simd); grain /= 2) {
    fitting += grains_[std::countr_zero(grain)];
    if (is_nearly_all(fitting, samples_)) return grain;
  }
  return 1;
}

// With no votes for a stride, one lane was active at a time.
void Forecast::specialise(Operation& gather, const GatherVotes& votes, HostSimd simd,
                          Recipe& recipe) const {
  const auto& [strides, memories, pattern, addresses] = votes;
  if (gather.form == Form::in_flat) {
    constexpr std::array forms{Form::in_global, Form::in_lds, Form::in_scratch};
    gather.form = forms[std::ranges::max_element(memories) - memories.begin()];
    if (gather.form != Form::in_scratch) gather.operands[2] = {UINT32_MAX};
  }
  if (caution.trust == Trust::nothing || samples_ == 0) return;
  const auto* most = gather.form == Form::in_scratch
                         ? strides.begin()
                         : std::max_element(strides.begin(), strides.end() - 1);
  if (gather.form != Form::pull &&
      is_nearly_all(*most, std::reduce(strides.begin(), strides.end()))) {
    gather.layout = Layout::strided;
    gather.stride = most - strides.begin();
  }
  if (gather.layout == Layout::strided || gather.form == Form::in_scratch) return;

  const auto adopt = [&](Layout layout, const std::optional<Pattern>& found, u32 count) {
    if (gather.layout != Layout::scattered || !found || count == 0 ||
        !is_nearly_all(count, votes.total()))
      return;
    gather.layout = layout;
    gather.pattern = recipe.patterns.size();
    recipe.patterns.push_back(*found);
  };
  if (caution.trust == Trust::whole_waves) {
    gather.form == Form::pull ? adopt(Layout::steady, addresses.value, addresses.votes)
                              : adopt(Layout::wave_pattern, pattern.in_wave(vector_lanes_of(simd)),
                                      pattern.votes_for_wave);
  }
  if (caution.trust <= Trust::vectors)
    adopt(Layout::vector_pattern, pattern.in_each_vector(), pattern.votes_for_vectors);
}

Recipe Forecast::recipe_for(const Segment& segment, Request::Shape shape) const {
  Recipe recipe{segment.outline, segment.operations};
  if (needs_all_lanes(segment)) {
    recipe.outline.exec_grain = shape.lane_count;
  } else if (std::ranges::any_of(recipe.operations, &Operation::works_on_rows)) {
    recipe.outline.exec_grain = grain_of_exec(shape);
  }
  for (auto votes = gathers_.begin(); Operation& operation : recipe.operations) {
    if (operation.gathers())
      specialise(operation, samples_ > 0 ? *votes++ : GatherVotes(), shape.simd, recipe);
  }
  if (caution.trust == Trust::whole_waves && samples_ > 0) {
    for (auto steady = selectors_.begin(); const u32 slot : selectors_of(segment)) {
      const auto [value, votes] = *steady++;
      if (is_nearly_all(votes, samples_)) recipe.steady_slots.push_back({slot, value});
    }
  }
  for (const Fusion* fusion : segment.fusions) {
    if (fusion->usual != nullptr && caution.trust != Trust::nothing) {
      recipe.functions.push_back({fusion->usual->function->name(), fusion->usual->guard->name()});
    } else {
      recipe.functions.push_back({fusion->function != nullptr ? fusion->function->name() : ""});
    }
  }
  return recipe;
}

}  // namespace wavekiln::emu::jit
