// What a kernel's image or sampler argument points to. ROCm's device library reads more there than
// the descriptor, so the HIP and HSA libraries lay it out as ROCm's runtime does.
#pragma once

#include "emu/texture/descriptors.h"

namespace wavekiln::emu::tex {

// From CDNA 3 on, the processors for data centres have no texture unit.
inline bool has_images(const Processor& processor) {
  return processor.family != Family::cdna3 && processor.family != Family::cdna4 &&
         processor.isa_version() < 12500;
}

// ROCm's limits.
inline constexpr u32 most_texels_across = 16384;
inline constexpr u32 most_slices = 8192;
inline constexpr u32 most_texels_in_buffer = UINT32_MAX;

// hsa_ext_image_format_t.
struct ChannelFormat {
  enum class Type : u32 {  // NOLINT(performance-enum-size)
    snorm8,
    snorm16,
    unorm8,
    unorm16,
    unorm555 = 5,
    unorm565,
    unorm101010,
    sint8,
    sint16,
    sint32,
    uint8,
    uint16,
    uint32,
    half,
    single,
  };
  enum class Order : u32 {  // NOLINT(performance-enum-size)
    a,
    r,
    rg = 3,
    ra = 5,
    rgb,
    rgba = 8,
    bgra,
    argb,
    srgba = 14,
    intensity = 16,
    luminance,
    depth,
  };

  Type type;
  Order order;
};

// One with only its format and selectors. Empty for a format that ROCm lacks.
std::optional<ImageResource> image_of_format(ChannelFormat format);

struct ImageObject {
  ImageResource::Words resource;
  ChannelFormat format;
  u32 width;
  u32 unused = 0;
};

ImageObject image_object(const ImageResource& image, ChannelFormat format,
                         const Processor& processor);
// For a line of texels that buffer instructions read. It may be longer, and start anywhere.
ImageObject buffer_object(const ImageResource& image, ChannelFormat format,
                          const Processor& processor);

}  // namespace wavekiln::emu::tex
