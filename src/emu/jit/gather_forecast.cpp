#include "emu/jit/gather_forecast.h"

#include <algorithm>
#include <numeric>

#include "emu/memory/aperture.h"

namespace wavekiln::emu::jit {
namespace {

using Form = Fusion::Form;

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

void GatherForecast::note(const Operation& gather, const Wave& wave, HostSimd simd) {
  const LaneMask exec = wave.exec();
  const Lanes& low = wave.rows[gather.operands[0].place.first];
  const u32 high = wave.rows[gather.operands[1].place.first][first_lane(exec)];
  ++samples_;
  ++memories_[high == shared_aperture ? 1 : high == private_aperture ? 2 : 0];
  pattern_.note(low, exec, vector_lanes_of(simd));
  if (gather.form == Form::pull) {
    Pattern seen{};
    for_each_lane_in(exec, [&](unsigned lane) { seen[lane] = low[lane]; });
    addresses_.note(seen);
  } else if (!std::has_single_bit(exec)) {
    ++strides_[std::min(stride_in(gather, wave).value_or(UINT32_MAX), widest_stride + 1)];
  }
}

// With no votes for a stride, one lane was active at a time.
std::optional<u8> GatherForecast::stride_of(const Operation& gather) const {
  const auto* most = gather.form == Form::in_scratch
                         ? strides_.begin()
                         : std::max_element(strides_.begin(), strides_.end() - 1);
  if (gather.form == Form::pull ||
      !is_nearly_all(*most, std::reduce(strides_.begin(), strides_.end())))
    return std::nullopt;
  return most - strides_.begin();
}

std::pair<Layout, std::optional<Pattern>> GatherForecast::pattern_of(const Operation& gather,
                                                                     Trust trust,
                                                                     HostSimd simd) const {
  if (gather.form == Form::in_scratch || trust > Trust::vectors) return {};
  if (trust == Trust::whole_waves && gather.form == Form::pull) {
    if (is_nearly_all(addresses_.votes, samples_)) return {Layout::steady, addresses_.value};
  } else if (trust == Trust::whole_waves && is_nearly_all(pattern_.votes_for_wave, samples_)) {
    if (const auto found = pattern_.in_wave(vector_lanes_of(simd)))
      return {Layout::wave_pattern, found};
  }
  if (!is_nearly_all(pattern_.votes_for_vectors, samples_)) return {};
  return {Layout::vector_pattern, pattern_.in_each_vector()};
}

void GatherForecast::specialise(Operation& gather, Trust trust, HostSimd simd,
                                std::vector<Pattern>& patterns) const {
  if (gather.form == Form::in_flat) {
    constexpr std::array forms{Form::in_global, Form::in_lds, Form::in_scratch};
    gather.form = forms[std::ranges::max_element(memories_) - memories_.begin()];
    if (gather.form != Form::in_scratch) gather.operands[2] = {UINT32_MAX};
  }
  if (trust > Trust::strides || samples_ == 0) return;
  if (const std::optional<u8> stride = stride_of(gather)) {
    gather.layout = Layout::strided;
    gather.stride = *stride;
  } else if (const auto [layout, pattern] = pattern_of(gather, trust, simd); pattern) {
    gather.layout = layout;
    gather.pattern = patterns.size();
    patterns.push_back(*pattern);
  }
}

}  // namespace wavekiln::emu::jit
