// The SGPRs that describe an image and a sampler, "T#" and "S#" in the manuals. The emulator reads
// them, and the HIP and HSA libraries write them.
#pragma once

#include "emu/texture/texel_format.h"

namespace wavekiln::emu::tex {

// Numbered as an instruction's dim field.
enum class Shape : u8 { line, plane, volume, cube, lines, planes, multisampled };

// How many coordinates are filtered. The next, if there is one, is the layer or the face.
constexpr unsigned axes_of(Shape shape) {
  if (shape == Shape::line || shape == Shape::lines) return 1;
  return shape == Shape::volume ? 3 : 2;
}
constexpr bool has_layers(Shape shape) { return shape >= Shape::cube; }

// Where a component comes from.
enum class Selector : u8 { zero, one, x = 4, y, z, w };
using Selectors = std::array<Selector, 4>;

// One mip level: rows within slices, which are its layers or the planes of a volume.
struct Level {
  u64 base = 0;
  std::array<u32, 3> size{};
  u32 texel_bytes = 0;
  u32 row_bytes = 0;

  [[nodiscard]] u64 slice_bytes() const { return u64{row_bytes} * size[1]; }
  [[nodiscard]] u64 bytes() const { return slice_bytes() * size[2]; }
  [[nodiscard]] u64 address_of(std::array<u32, 3> at) const {
    return base + at[2] * slice_bytes() + u64{at[1]} * row_bytes + u64{at[0]} * texel_bytes;
  }
};

struct ImageResource {
  using Words = std::array<u32, 8>;
  static constexpr u64 base_alignment = 256;
  static constexpr unsigned most_levels = 17;

  u64 base = 0;
  Shape shape{};
  TexelFormat format{};
  Selectors selectors{};
  std::array<u32, 3> size{1, 1, 1};  // The last counts slices.
  u32 pitch = 0;                     // In texels, if rows are further apart than they must be.
  u32 first_layer = 0;
  u32 first_level = 0;
  u32 last_level = 0;
  f32 least_lod = 0;

  // Empty if it describes nothing, and then loads give zeros.
  static std::optional<ImageResource> from(const Words& words, const Processor& processor);
  [[nodiscard]] Words words(const Processor& processor) const;

  // Rows start at multiples of this many bytes.
  static u32 row_alignment(const Processor& processor);
  [[nodiscard]] bool can_have_pitch(const Processor& processor) const;
  // Each level follows the one before it.
  [[nodiscard]] Level level(unsigned number, const Processor& processor) const;

  // Components that are not in `wanted`, which has a bit for each, are left zero.
  [[nodiscard]] Colour colour_of(const RawTexel& texel, unsigned wanted = 0xf) const;
  [[nodiscard]] RawTexel texel_of(const Colour& colour) const;
};

enum class AddressMode : u8 {
  wrap,
  mirror,
  clamp,
  mirror_once,
  half_border,
  mirror_once_half_border,
  border,
  mirror_once_border,
};
enum class Filter : u8 { none, point, linear };
enum class Reduction : u8 { blend, least, greatest };
enum class Border : u8 { transparent_black, opaque_black, white };

struct Sampler {
  using Words = std::array<u32, 4>;

  std::array<AddressMode, 3> modes{};
  bool is_unnormalised = false;
  Filter magnifying = Filter::point;
  Filter minifying = Filter::point;
  Filter between_slices = Filter::none;  // If none, as within them.
  Filter between_levels = Filter::none;
  f32 least_lod = 0;
  f32 greatest_lod = 15;
  f32 lod_bias = 0;
  Border border{};

  // The libraries leave these clear.
  Reduction reduction{};
  u8 comparison = 0;  // A bit each for less, equal and greater.
  bool truncates = false;
  bool keeps_to_face = false;
  bool is_anisotropic = false;
  std::optional<bool> takes_as_srgb{};

  static Sampler from(const Words& words, const Processor& processor);
  [[nodiscard]] Words words(const Processor& processor) const;
};

}  // namespace wavekiln::emu::tex
