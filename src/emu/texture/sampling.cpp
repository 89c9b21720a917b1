#include "emu/texture/sampling.h"

namespace wavekiln::emu::tex {
namespace {

constexpr unsigned fraction_bits = 8;
constexpr i64 unit = 1 << fraction_bits;
constexpr i64 outside = -1;

// Rounds down, and gives zero for a NaN.
i64 floor_of(f64 x) {
  const f64 limited = sem::is_nan(x) ? 0 : std::clamp(x, -0x1p60, 0x1p60);
  const auto whole = static_cast<i64>(limited);
  return whole - (static_cast<f64>(whole) > limited ? 1 : 0);
}

// Coordinates that count texels cannot repeat.
AddressMode mode_of(const Sampler& sampler, unsigned axis) {
  const AddressMode mode = sampler.modes[axis];
  if (!sampler.is_unnormalised || mode > AddressMode::mirror) return mode;
  return mode == AddressMode::wrap ? AddressMode::clamp : AddressMode::mirror_once;
}

i64 texel_for(i64 index, i64 size, AddressMode mode, bool is_linear) {
  using enum AddressMode;
  if (index >= 0 && index < size) return index;
  if (mode == wrap) return (index % size + size) % size;
  if (index < 0 && static_cast<unsigned>(mode) % 2 != 0) index = ~index;
  if (mode == mirror) return std::min(index % (2 * size), 2 * size - 1 - index % (2 * size));
  if (mode >= border || (mode >= half_border && is_linear))
    return index >= 0 && index < size ? index : outside;
  return std::clamp<i64>(index, 0, size - 1);
}

// The one or two texels that a sample takes along an axis.
struct Span {
  std::array<i64, 2> texels{};
  i64 second_weight = 0;  // Out of `unit`.
};

[[gnu::always_inline]] inline Span span_along(i64 size, f64 at, i32 offset, const Sampler& sampler,
                                              bool is_linear, std::optional<AddressMode> mode) {
  const f64 scale = static_cast<f64>((sampler.is_unnormalised ? 1 : size) * unit);
  i64 fixed = floor_of(at * scale + (sampler.truncates && !is_linear ? 0 : 0.5)) + offset * unit;
  if (mode == AddressMode::half_border) fixed = std::clamp<i64>(fixed, 0, size * unit);
  if (mode == AddressMode::mirror_once_half_border)
    fixed = std::clamp(fixed, -size * unit, size * unit);
  if (is_linear) fixed -= unit / 2;
  const auto texel = [&](i64 index) {
    return mode ? texel_for(index, size, *mode, is_linear) : std::clamp<i64>(index, -1, size);
  };
  const i64 first = fixed >> fraction_bits;
  if (!is_linear) return {{texel(first)}};
  return {{texel(first), texel(first + 1)}, fixed & (unit - 1)};
}

// Moves a texel that is just beyond an edge of a cube's face to the face that continues there. The
// cube is centred on the origin, in units of half a texel.
void cross_edge(std::array<i64, 3>& at, i64 size) {
  struct Face {
    std::array<i64, 3> normal, right, down;
  };
  constexpr Face faces[] = {
      {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}}, {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
      {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},   {{0, -1, 0}, {1, 0, 0}, {0, 0, -1}},
      {{0, 0, 1}, {1, 0, 0}, {0, -1, 0}},  {{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}}};
  // Nothing lies beyond a corner, so a neighbour stands in.
  if (at[0] < 0 || at[0] == size) at[1] = std::clamp<i64>(at[1], 0, size - 1);
  if (std::min(at[0], at[1]) >= 0 && std::max(at[0], at[1]) < size) return;
  const Face& from = faces[at[2] % 6];
  const auto along = [&](const std::array<i64, 3>& direction) {
    i64 sum = 0;
    for (unsigned axis = 0; axis < 3; ++axis) {
      sum += direction[axis] *
             (from.normal[axis] * (size - 1) + from.right[axis] * (2 * at[0] + 1 - size) +
              from.down[axis] * (2 * at[1] + 1 - size));
    }
    return sum;
  };
  const Face* to =
      std::ranges::find_if(faces, [&](const Face& it) { return along(it.normal) > size; });
  at = {(along(to->right) + size - 1) / 2, (along(to->down) + size - 1) / 2,
        at[2] / 6 * 6 + (to - faces)};
}

// The corners of a box of up to two texels each way, in one level.
class Neighbourhood {
 public:
  [[gnu::always_inline]] Neighbourhood(const Texture& texture, const Sampler& sampler,
                                       const SamplePoint& point, unsigned level, bool is_linear)
      : level_(texture.levels[level]) {
    const bool is_cube = texture.shape == Shape::cube;
    is_seamless_ = is_cube && is_linear && !sampler.keeps_to_face &&
                   level_.size[0] == level_.size[1] && level_.size[2] % 6 == 0;
    for (unsigned axis = 0; axis < std::min(point.axes, axes_of(texture.shape)); ++axis) {
      std::optional<AddressMode> mode = mode_of(sampler, axis);
      if (is_cube) mode = is_seamless_ ? std::nullopt : std::optional(AddressMode::clamp);
      // A face goes from 1 to 2, though ROCm's device library gives it from 0 to 1.
      const f32 at = point.at[axis] - (is_cube && point.at[axis] >= 1 ? 1.0F : 0.0F);
      const bool has_own_filter =
          axis == 2 && sampler.between_slices != Filter::none && !texture.format.is_integer();
      spans_[axis] =
          span_along(level_.size[axis], at, point.offset[axis], sampler,
                     has_own_filter ? sampler.between_slices == Filter::linear : is_linear, mode);
    }
    if (!has_layers(texture.shape)) return;
    const i64 layer = point.layer > 0 ? floor_of(sem::round_to_even(f64{point.layer})) : 0;
    spans_[2].texels[0] =
        std::min<i64>(is_cube ? layer / 8 * 6 + layer % 8 : layer, level_.size[2] - 1);
  }

  // A bit for each axis along which the second texel counts.
  [[nodiscard]] unsigned blended_axes() const {
    unsigned axes = 0;
    for (unsigned axis = 0; axis < 3; ++axis)
      axes |= (spans_[axis].second_weight != 0 ? 1 : 0) << axis;
    return axes;
  }

  [[nodiscard, gnu::always_inline]] Tap corner(unsigned seconds, f64 share) const {
    std::array<i64, 3> at{};
    i64 weight = 1;
    for (unsigned axis = 0; axis < 3; ++axis) {
      const unsigned side = seconds >> axis & 1;
      at[axis] = spans_[axis].texels[side];
      weight *= side != 0 ? spans_[axis].second_weight : unit - spans_[axis].second_weight;
    }
    if (is_seamless_) cross_edge(at, level_.size[0]);
    const bool is_border = (at[0] | at[1] | at[2]) < 0;
    return {is_border ? 0
                      : level_.address_of({static_cast<u32>(at[0]), static_cast<u32>(at[1]),
                                           static_cast<u32>(at[2])}),
            share * static_cast<f64>(weight) / (unit * unit * unit)};
  }

 private:
  const Level& level_;
  std::array<Span, 3> spans_{};
  bool is_seamless_;
};

// In 256ths.
i64 level_for(const Texture& texture, const Sampler& sampler, f32 lod) {
  if (sampler.between_levels == Filter::none) return 0;
  const i64 fixed = floor_of(limited_lod(texture, sampler, lod) * unit + 0.5);
  const bool blends = sampler.between_levels == Filter::linear && !texture.format.is_integer();
  return blends ? fixed : (fixed + unit / 2) / unit * unit;
}

f32 within_sampler(const Sampler& sampler, f32 lod) {
  return lod > sampler.least_lod ? std::min(lod, sampler.greatest_lod) : sampler.least_lod;
}

}  // namespace

Texture::Texture(const ImageResource& resource, const Processor& processor)
    : ImageResource(resource), level_count(last_level - first_level + 1) {
  for (unsigned number = 0; number < level_count; ++number) {
    Level& it = levels[number] = level(first_level + number, processor);
    it.base += first_layer * it.slice_bytes();
    it.size[2] -= first_layer;
  }
}

u64 Texture::address_of(std::array<u32, 3> at, u32 level) const {
  if (level >= level_count) return 0;
  const Level& it = levels[level];
  return at[0] < it.size[0] && at[1] < it.size[1] && at[2] < it.size[2] ? it.address_of(at) : 0;
}

f32 lod_of(const Texture& texture, const Sampler& sampler, const Vector& across,
           const Vector& down) {
  if (sampler.is_anisotropic) throw Unsupported{"anisotropic filtering"};
  const auto squared_length = [&](const Vector& change) {
    f64 sum = 0;
    for (unsigned axis = 0; axis < axes_of(texture.shape); ++axis) {
      const f64 texels =
          f64{change[axis]} * (sampler.is_unnormalised ? 1 : texture.levels[0].size[axis]);
      sum += texels * texels;
    }
    return sum;
  };
  return static_cast<f32>(std::log2(std::max(squared_length(across), squared_length(down))) / 2);
}

f32 limited_lod(const Texture& texture, const Sampler& sampler, f32 lod) {
  const f32 least = std::max(texture.least_lod - static_cast<f32>(texture.first_level), 0.0F);
  return std::min(std::max(within_sampler(sampler, lod), least),
                  static_cast<f32>(texture.level_count - 1));
}

[[gnu::flatten]] void find_taps(Taps& taps, const Texture& texture, const Sampler& sampler,
                                const SamplePoint& point) {
  const Filter filter =
      within_sampler(sampler, point.lod) > 0 ? sampler.minifying : sampler.magnifying;
  const bool is_linear = filter == Filter::linear && !texture.format.is_integer();
  const i64 level = level_for(texture, sampler, point.lod);
  const f64 next_share = static_cast<f64>(level % unit) / unit;
  taps.count = 0;
  if (!is_linear && next_share == 0 && sampler.between_slices != Filter::linear) {
    taps.all[taps.count++] =
        Neighbourhood(texture, sampler, point, level / unit, /*is_linear=*/false).corner(0, 1);
    return;
  }
  for (unsigned next = 0; next < (next_share != 0 ? 2 : 1); ++next) {
    const Neighbourhood around(texture, sampler, point, level / unit + next, is_linear);
    const unsigned axes = around.blended_axes();
    for (unsigned seconds = 0; seconds <= axes; ++seconds) {
      if ((seconds & ~axes) == 0)
        taps.all[taps.count++] = around.corner(seconds, next != 0 ? next_share : 1 - next_share);
    }
  }
}

void find_corners(Taps& taps, const Texture& texture, const Sampler& sampler,
                  const SamplePoint& point) {
  const Neighbourhood around(texture, sampler, point,
                             (level_for(texture, sampler, point.lod) + unit / 2) / unit,
                             /*is_linear=*/true);
  taps.count = 0;
  for (const unsigned seconds : {0b10, 0b11, 0b01, 0b00})
    taps.all[taps.count++] = around.corner(seconds, 1);
}

Colour border_of(const Texture& texture, const Sampler& sampler) {
  Colour colour{};
  for (unsigned component = 0; component < 4; ++component) {
    const Selector selector = texture.selectors[component];
    const bool is_one = sampler.border == Border::white ||
                        (sampler.border == Border::opaque_black && component == 3);
    if (selector == Selector::one || (selector >= Selector::x && is_one))
      colour[component] = texture.format.one();
  }
  return colour;
}

u32 compared(const Sampler& sampler, f32 reference, u32 depth) {
  const auto other = from_bits<f32>(depth);
  const unsigned outcome = reference < other ? 1 : reference == other ? 2 : 4;
  return bits_of((sampler.comparison & outcome) != 0 ? 1.0F : 0.0F);
}

u32 combined(const Sampler& sampler, const Taps& taps, std::span<const Colour> colours,
             unsigned component) {
  f64 sum = -0.0;
  f32 least = HUGE_VALF;
  f32 greatest = -HUGE_VALF;
  for (unsigned tap = 0; tap < taps.count; ++tap) {
    const auto value = from_bits<f32>(colours[tap][component]);
    sum += taps.all[tap].weight * value;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  if (sampler.reduction == Reduction::blend) return bits_of(static_cast<f32>(sum));
  return bits_of(sampler.reduction == Reduction::least ? least : greatest);
}

}  // namespace wavekiln::emu::tex
