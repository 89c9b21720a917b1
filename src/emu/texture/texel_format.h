// The formats of images: those of buffers, and a few more.
#pragma once

#include "emu/semantics/buffer_format.h"
#include "emu/texture/bit_fields.h"

namespace wavekiln::emu::tex {

// A texel as it is in memory, padded with zeros.
using RawTexel = std::array<u32, 4>;
// Red, green, blue and alpha as registers hold them: integers if the format's are, or else f32s.
using Colour = std::array<u32, 4>;

struct TexelFormat : sem::BufferFormat {
  bool is_srgb = false;

  bool operator==(const TexelFormat&) const = default;

  [[nodiscard]] unsigned channels() const { return 4 - std::ranges::count(widths, 0); }
  [[nodiscard]] u32 one() const { return is_integer() ? 1 : bits_of(1.0F); }

  [[nodiscard]] u32 channel_of(const RawTexel& texel, unsigned channel) const;
  // The channel's bits must be clear.
  void set_channel(RawTexel& texel, unsigned channel, u32 value) const;

  // Between a register's value and the 16 bits that a d16 instruction has for it.
  [[nodiscard]] u32 to_half(u32 value) const;
  [[nodiscard]] u32 from_half(u32 half) const;
};

// The code is that of an image's resource. Before GFX10, its top four bits are the number format.
std::optional<TexelFormat> texel_format(u32 code, const Processor& processor);
// Zero if the processor lacks it.
u32 code_of(const TexelFormat& format, const Processor& processor);

}  // namespace wavekiln::emu::tex
