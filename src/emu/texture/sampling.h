// What the texture unit does for one lane: it finds the texels that a sample needs, which are its
// *taps*, and combines them. As on a card, a coordinate is rounded to 1/256 of a texel first.
#pragma once

#include "emu/texture/descriptors.h"

namespace wavekiln::emu::tex {

// An image with its levels worked out, as an instruction sees it: from its first level and layer.
struct Texture : ImageResource {
  Texture(const ImageResource& resource, const Processor& processor);

  // Zero if the texel is outside the image.
  [[nodiscard]] u64 address_of(std::array<u32, 3> at, u32 level) const;

  std::array<Level, most_levels> levels{};
  unsigned level_count;
};

using Vector = std::array<f32, 3>;

struct SamplePoint {
  unsigned axes = 0;
  Vector at{};
  f32 layer = 0;  // For a cube, the face plus eight times the layer.
  std::array<i32, 3> offset{};
  f32 lod = 0;
};

struct Tap {
  u64 address;  // Zero for the border.
  f64 weight;
};

struct Taps {
  static constexpr unsigned most = 16;  // In two levels of a volume.

  std::array<Tap, most> all;
  unsigned count = 0;
};

// The level of detail that these changes of the coordinates from one pixel to the next ask for.
f32 lod_of(const Texture& texture, const Sampler& sampler, const Vector& across,
           const Vector& down);
// Within the limits of the sampler and the image.
f32 limited_lod(const Texture& texture, const Sampler& sampler, f32 lod);

// None has a weight of zero.
void find_taps(Taps& taps, const Texture& texture, const Sampler& sampler,
               const SamplePoint& point);
// The four of a bilinear sample, in the order of a gather's results.
void find_corners(Taps& taps, const Texture& texture, const Sampler& sampler,
                  const SamplePoint& point);

Colour border_of(const Texture& texture, const Sampler& sampler);
// One or zero, as an f32.
u32 compared(const Sampler& sampler, f32 reference, u32 depth);
// One component of a sample, from that of each tap.
u32 combined(const Sampler& sampler, const Taps& taps, std::span<const Colour> colours,
             unsigned component);

}  // namespace wavekiln::emu::tex
