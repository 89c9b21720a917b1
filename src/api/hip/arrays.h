// HIP's arrays, which are the images that textures and surfaces read.
#pragma once

#include "api/hip/process.h"
#include "emu/texture/objects.h"

namespace wavekiln::hip {

namespace tex = emu::tex;

// hipChannelFormatDesc.
struct ChannelBits {
  std::array<int, 4> widths;
  int kind;
};

// The driver's way to say the same: a hipArray_Format, and a count of channels.
struct ElementFormat {
  unsigned number;
  unsigned channels;

  // With no channels if HIP has no such format.
  static ElementFormat from(const ChannelBits& bits);
  [[nodiscard]] ChannelBits bits() const;
  // Integers of 8 and 16 bits may be read as fractions.
  [[nodiscard]] Result<tex::ChannelFormat> as_read(bool is_normalised = false,
                                                   bool is_srgb = false) const;
};

// HIP_ARRAY_DESCRIPTOR.
struct PlaneDescription {
  Size width, height;
  ElementFormat format;
};

// HIP_ARRAY3D_DESCRIPTOR. An axis that the array lacks has a size of zero.
struct ArrayDescription {
  enum Flag : std::uint8_t { layered = 1, for_surfaces = 2, for_gathers = 8 };

  Size3 size;
  ElementFormat format;
  unsigned flags = 0;
};

struct ArrayState {
  // The handle points here. HIP's headers show a mipmapped array's fields, and ROCm 5's those of
  // any array.
  struct Header {
    void* data;
    ChannelBits bits;
    unsigned type;
    std::array<unsigned, 3> size;
    std::array<unsigned, 5> rest;
  };

  [[nodiscard]] tex::Level level(unsigned number) const { return image.level(number, *processor); }

  Header header;
  ArrayDescription description;
  tex::ImageResource image;
  const Processor* processor;
  int device;
  bool owns_memory = true;  // A level of a mipmapped array does not.
};

// That of the current device, if it has a texture unit.
Result<const Processor*> texturing_processor(Process& process);

// With `levels`, it is a mipmapped one.
Result<const void*> create_array(Process& process, const ArrayDescription& description,
                                 std::optional<unsigned> levels);
const void* create_level(Process& process, const ArrayState& mipmapped, unsigned number);

}  // namespace wavekiln::hip
