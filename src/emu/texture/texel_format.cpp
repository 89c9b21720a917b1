#include "emu/texture/texel_format.h"

namespace wavekiln::emu::tex {
namespace {

using sem::NumberFormat;

// These are all unorm.
struct ImageOnlyFormat {
  std::array<u8, 4> widths;
  bool is_srgb;
  u16 gcn_code, gfx10_code, later_code;
};

constexpr u16 gcn_srgb = 9 << 6;
constexpr ImageOnlyFormat image_only_formats[] = {
    {{8}, true, gcn_srgb | 1, 128, 64},           {{8, 8}, true, gcn_srgb | 3, 129, 65},
    {{8, 8, 8, 8}, true, gcn_srgb | 10, 130, 66}, {{5, 6, 5}, false, 16, 133, 68},
    {{5, 5, 5, 1}, false, 17, 134, 69},           {{1, 5, 5, 5}, false, 18, 135, 70},
    {{4, 4, 4, 4}, false, 19, 136, 71},
};

BitField field_of(const TexelFormat& format, unsigned channel) {
  return {std::accumulate(format.widths.begin(), format.widths.begin() + channel, 0U),
          format.widths[channel]};
}

f64 from_srgb(f64 x) { return x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4); }
f64 to_srgb(f64 x) { return x <= 0.0031308 ? x * 12.92 : 1.055 * std::pow(x, 1 / 2.4) - 0.055; }

f64 number_in(const TexelFormat& format, u32 value) {
  return format.is_integer() ? format.read(value, 32) : from_bits<f32>(value);
}

}  // namespace

u32 TexelFormat::channel_of(const RawTexel& texel, unsigned channel) const {
  const unsigned bits = widths[channel];
  if (bits == 32) return texel[channel];
  const f64 value = read(field_of(*this, channel).in(texel), bits);
  if (is_integer()) return static_cast<u32>(static_cast<i32>(value));
  return bits_of(static_cast<f32>(is_srgb && channel < 3 ? from_srgb(value) : value));
}

void TexelFormat::set_channel(RawTexel& texel, unsigned channel, u32 value) const {
  const unsigned bits = widths[channel];
  const f64 given = number_in(*this, value);
  field_of(*this, channel)
      .set(texel,
           bits == 32 ? value : write(is_srgb && channel < 3 ? to_srgb(given) : given, bits));
}

u32 TexelFormat::to_half(u32 value) const {
  const f64 whole = number_in(*this, value);
  return is_integer() ? write(whole, 16) & 0xffff : sem::encode(sem::format::f16, whole);
}

u32 TexelFormat::from_half(u32 half) const {
  return is_integer() ? static_cast<u32>(static_cast<i32>(read(half, 16)))
                      : bits_of(static_cast<f32>(sem::decode(sem::format::f16, half)));
}

std::optional<TexelFormat> texel_format(u32 code, const Processor& processor) {
  const bool is_gcn = processor.major < 10;
  for (const ImageOnlyFormat& it : image_only_formats) {
    if (code == (is_gcn ? it.gcn_code : processor.major == 10 ? it.gfx10_code : it.later_code))
      return TexelFormat{{it.widths, NumberFormat::unorm}, it.is_srgb};
  }
  if (is_gcn && (code & 0x30) != 0) return std::nullopt;
  const auto shared =
      sem::buffer_format(is_gcn ? (code & 0xf) | code >> 6 << 4 : code, processor.family);
  return shared ? std::optional(TexelFormat{*shared}) : std::nullopt;
}

u32 code_of(const TexelFormat& format, const Processor& processor) {
  for (u32 code = 1; code < 1 << 10; ++code) {
    if (texel_format(code, processor) == format) return code;
  }
  return 0;
}

}  // namespace wavekiln::emu::tex
