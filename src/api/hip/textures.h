// Texture and surface objects. A handle is the address of the descriptors, which kernels read.
#pragma once

#include "api/hip/arrays.h"

namespace wavekiln::hip {

// hipResourceDesc.
struct Resource {
  enum Kind : int { array, mipmapped_array, linear, pitched };  // NOLINT(performance-enum-size)

  Kind kind;
  const void* source;  // The array's handle, or the memory.
  ChannelBits bits{};
  Size width = 0;  // In bytes if it is linear.
  Size height = 0;
  Size pitch = 0;
};

// hipTextureDesc.
struct Sampling {
  std::array<unsigned, 3> address_modes;
  int is_linear;
  int reads_fractions;
  int is_srgb;
  std::array<float, 4> border;  // ROCm's is always zero.
  int has_normalised_coordinates;
  struct Levels {
    unsigned anisotropy;
    int is_linear;
    float bias, least, greatest;
  } levels;
};

// hipResourceViewDesc. ROCm looks only at the format.
struct View {
  unsigned format;
  Size3 size;
  std::array<unsigned, 4> levels_and_layers;
};

// HIP_TRSF_*, which are the driver's form of three fields.
struct SamplingFlags {
  static constexpr unsigned as_integers = 1, normalised = 2, srgb = 0x10;

  static unsigned of(const auto& it) {
    return (it.reads_fractions != 0 ? 0 : as_integers) |
           (it.has_normalised_coordinates != 0 ? normalised : 0) | (it.is_srgb != 0 ? srgb : 0);
  }
  static void set(auto& it, unsigned flags) {
    it.reads_fractions = (flags & as_integers) == 0;
    it.has_normalised_coordinates = (flags & normalised) != 0;
    it.is_srgb = (flags & srgb) != 0;
  }
};

// textureReference. A kernel has a copy, as a variable of its module.
struct TextureReference {
  int has_normalised_coordinates;
  int reads_fractions;
  int is_linear;
  std::array<unsigned, 3> address_modes;
  ChannelBits bits;
  int is_srgb;
  Sampling::Levels levels;
  const void* texture;
  unsigned channels;
  unsigned number_format;
};

struct TextureReferenceState {
  TextureReference reference;
  Module module;
  Buffer variable;
};

struct TextureState {
  Buffer descriptors;
  int device;
  Resource resource;
  Sampling sampling;
  View view;
};

// `format` takes the place of an array's own.
Result<const void*> create_texture(Process& process, const Resource& resource,
                                   const Sampling& sampling, const View& view = {},
                                   std::optional<ElementFormat> format = {});

}  // namespace wavekiln::hip
