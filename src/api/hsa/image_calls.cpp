// HSA's image extension. An image's handle is the address of its descriptor, which kernels read.
// The layout that HSA calls opaque is linear too.
#include "api/hsa/extensions.h"
#include "emu/texture/objects.h"

namespace wavekiln::hsa {

namespace tex = emu::tex;

struct Image {
  tex::ImageResource resource;
  tex::Level level;
};

namespace {

using tex::ChannelFormat;
using tex::Shape;

// hsa_ext_image_geometry_t.
// NOLINTNEXTLINE(performance-enum-size)
enum class Geometry : u32 { line, plane, volume, lines, planes, buffer, depth, depths };
constexpr std::array shapes{Shape::line,   Shape::plane, Shape::volume, Shape::lines,
                            Shape::planes, Shape::line,  Shape::plane,  Shape::planes};

// hsa_ext_image_descriptor_t.
struct Description {
  Geometry geometry;
  u64 width, height, depth, layers;
  ChannelFormat format;
};

// hsa_ext_image_region_t.
struct Box {
  Dim3 corner, size;
};

// In bytes, or zero for the least.
struct Pitches {
  u64 row = 0, slice = 0;
};

constexpr u32 linear_layout = 1;

bool has_images(const Agent& agent) {
  return agent.gpu && tex::has_images(agent.gpu->model.processor());
}

// hsa_ext_image_capability_t.
u32 capabilities_of(const Agent& agent, Geometry geometry, ChannelFormat format) {
  constexpr u32 reads = 1, writes = 2, does_both = 4;
  const auto image = tex::image_of_format(format);
  const bool is_depth = format.order == ChannelFormat::Order::depth;
  if (!has_images(agent) || !image || geometry > Geometry::depths ||
      (geometry >= Geometry::depth && !is_depth))
    return 0;
  // Buffers have neither sRGB nor 16-bit packed formats.
  if (geometry == Geometry::buffer && (image->format.is_srgb || image->format.widths[0] == 5))
    return 0;
  if (image->format.is_srgb) return reads;
  return reads | writes | (is_depth ? 0 : does_both);
}

// One that starts at address zero.
Result<Image> image_for(const Agent& agent, const Description* it, u32 permission) {
  if (it == nullptr || permission < 1 || permission > 3) {
    return Diagnostic{Status::invalid_argument, "bad-image",
                      "an image has no description, or no permission", "pass both"};
  }
  if (capabilities_of(agent, it->geometry, it->format) == 0) {
    return Diagnostic{
        Status::not_supported, "image-format",
        cat("the device has no images of channel type ", u32(it->format.type), ", channel order ",
            u32(it->format.order), " and geometry ", u32(it->geometry)),
        "ask hsa_ext_image_get_capability first"};
  }
  tex::ImageResource image = tex::image_of_format(it->format).value_or(tex::ImageResource());
  image.shape = shapes[static_cast<u32>(it->geometry)];
  const bool is_buffer = it->geometry == Geometry::buffer;
  const u64 height = tex::axes_of(image.shape) > 1 ? it->height : 1;
  const u64 slices = image.shape == Shape::volume   ? it->depth
                     : tex::has_layers(image.shape) ? it->layers
                                                    : 1;
  if (it->width - 1 >= (is_buffer ? tex::most_texels_in_buffer : tex::most_texels_across) ||
      height > tex::most_texels_across || slices > tex::most_slices) {
    return Diagnostic{
        Status::invalid_argument, "image-size",
        cat("an image cannot have ", it->width, " by ", height, " by ", slices, " texels"),
        "keep within the agent's limits"};
  }
  image.size = {static_cast<u32>(it->width), std::max<u32>(height, 1), std::max<u32>(slices, 1)};
  return Image{image, image.level(0, agent.gpu->model.processor())};
}

// False if the hardware cannot lay the image out so.
bool apply(Pitches pitches, Image& image, const Description& it, const Processor& processor) {
  if (it.geometry == Geometry::buffer) return true;
  if (pitches.row != 0 && image.resource.can_have_pitch(processor)) {
    image.resource.pitch =
        std::min<u64>(pitches.row / image.level.texel_bytes, tex::most_texels_across);
    image.level = image.resource.level(0, processor);
  }
  return (pitches.row == 0 || pitches.row == image.level.row_bytes) &&
         (pitches.slice == 0 || pitches.slice == image.level.slice_bytes());
}

// A copy that kernels can read.
Result<void*> place(Runtime& runtime, const auto& object) {
  const Pool& pool = *std::ranges::find_if(
      runtime.host().pools, [](const Pool& it) { return (it.flags & Pool::for_arguments) != 0; });
  // AMD's HIP copies more of a sampler than its descriptor.
  constexpr u64 object_bytes = 64;
  void* address = emu::pointer_to(TRY(runtime.memory.allocate(pool, object_bytes)));
  store(address, object);
  return address;
}

Result<> destroy(Runtime& runtime, auto& handles, const void* handle) {
  TRY(handles.remove(handle));
  runtime.memory.remove(Block::Kind::allocated, emu::address_of(handle));
  return {};
}

// Rows of texels, in an image or in the program's memory.
struct Rows {
  std::byte* start;
  Pitches pitches;

  [[nodiscard]] std::byte* at(u64 y, u64 z) const {
    return start + z * pitches.slice + y * pitches.row;
  }
};

// A line's layer is its second coordinate.
Result<Rows> rows_in(const Image& image, const Dim3* corner, const Dim3* size) {
  const tex::Level& level = image.level;
  auto limits = level.size;
  if (image.resource.shape == Shape::lines) std::swap(limits[1], limits[2]);
  if (corner == nullptr || size == nullptr || !fits(corner->x, size->x, limits[0]) ||
      !fits(corner->y, size->y, limits[1]) || !fits(corner->z, size->z, limits[2])) {
    return Diagnostic{Status::invalid_argument, "out-of-range",
                      cat("a region is not within an image of ", limits[0], " by ", limits[1],
                          " by ", limits[2], " texels"),
                      "check its offset and its range"};
  }
  return Rows{emu::pointer_to(level.address_of({corner->x, corner->y, corner->z})),
              {level.row_bytes, level.slice_bytes()}};
}

void for_each_row(const Dim3& size, auto visit) {
  for (u64 z = 0; z < size.z; ++z) {
    for (u64 y = 0; y < size.y; ++y) visit(y, z);
  }
}

Code copy_with_memory(const Agent* agent, const void* handle, const void* memory, Pitches pitches,
                      const Box* box, bool is_import, const char* function = __builtin_FUNCTION()) {
  return agent_call(
      agent,
      [&](Runtime& runtime, const Agent& /*agent*/) -> Reply {
        if (memory == nullptr || box == nullptr) return Code::invalid_argument;
        const auto image = TRY(runtime.images.find(handle));
        const Rows inside = TRY(rows_in(*image, &box->corner, &box->size));
        const u64 bytes = u64{box->size.x} * image->level.texel_bytes;
        pitches.row = std::max(pitches.row, bytes);
        pitches.slice = std::max(pitches.slice, pitches.row * box->size.y);
        const Rows outside{static_cast<std::byte*>(const_cast<void*>(memory)), pitches};
        for_each_row(box->size, [&](u64 y, u64 z) {
          move_bytes((is_import ? inside : outside).at(y, z),
                     (is_import ? outside : inside).at(y, z), bytes);
        });
        return Code::success;
      },
      function);
}

// hsa_ext_sampler_descriptor_v2_t.
struct SamplerDescription {
  u32 is_normalised;
  u32 is_linear;
  std::array<u32, 3> modes;
};

}  // namespace

Reply image_attribute(const Agent& agent, u32 attribute, void* out) {
  const auto or_none = [&](u32 value) { return has_images(agent) ? value : 0; };
  const u32 across = or_none(tex::most_texels_across);
  switch (attribute) {
    case 0x3000:
    case 0x3001: return give<u32>(out, across);
    case 0x3002: return give<u32>(out, or_none(tex::most_texels_in_buffer));
    case 0x3003:
    case 0x3004:
    case 0x3005:
    case 0x3006: return give<std::array<u32, 2>>(out, {across, across});
    case 0x3007: return give<std::array<u32, 3>>(out, {across, across, or_none(tex::most_slices)});
    case 0x3008: return give<u32>(out, or_none(tex::most_slices));
    case 0x3009: return give<u32>(out, or_none(128));  // How many images a kernel may read,
    case 0x300a: return give<u32>(out, or_none(64));   // may also write,
    case 0x300b: return give<u32>(out, or_none(16));   // and how many samplers it may have.
    case 0x300c:
      return give<u32>(out, has_images(agent)
                                ? tex::ImageResource::row_alignment(agent.gpu->model.processor())
                                : 0);
    default: return unknown_attribute("agent", attribute);
  }
}

HSA_API Code hsa_amd_image_get_info_max_dim(const Agent* handle, u32 attribute, void* out) {
  return agent_call(handle, [&](Runtime& /*runtime*/, const Agent& agent) {
    return image_attribute(agent, attribute, out);
  });
}

HSA_API Code hsa_ext_image_get_capability(const Agent* handle, Geometry geometry,
                                          const ChannelFormat* format, u32* out) {
  return agent_call(handle, [&](Runtime& /*runtime*/, const Agent& agent) {
    if (format == nullptr || geometry > Geometry::depths) return Code::invalid_argument;
    return give<u32>(out, capabilities_of(agent, geometry, *format));
  });
}

HSA_API Code hsa_ext_image_get_capability_with_layout(const Agent* agent, Geometry geometry,
                                                      const ChannelFormat* format, u32 layout,
                                                      u32* out) {
  return layout == linear_layout ? hsa_ext_image_get_capability(agent, geometry, format, out)
                                 : Code::invalid_argument;
}

// A runtime tries pitches until one is taken, so those are refused quietly.
HSA_API Code hsa_ext_image_data_get_info_with_layout(const Agent* handle, const Description* it,
                                                     u32 permission, u32 layout, u64 row_pitch,
                                                     u64 slice_pitch, void* out) {
  return agent_call(handle, [&](Runtime& /*runtime*/, const Agent& agent) -> Reply {
    if (layout != linear_layout) return Code::invalid_argument;
    Image image = TRY(image_for(agent, it, permission));
    if (!apply({row_pitch, slice_pitch}, image, *it, agent.gpu->model.processor()))
      return Code::unsupported_pitch;
    const u64 texel = image.level.texel_bytes;
    using Info = std::array<u64, 2>;
    return give<Info>(out, it->geometry == Geometry::buffer
                               ? Info{it->width * texel, texel}
                               : Info{image.level.bytes(), tex::ImageResource::base_alignment});
  });
}

HSA_API Code hsa_ext_image_data_get_info(const Agent* agent, const Description* it, u32 permission,
                                         void* out) {
  return hsa_ext_image_data_get_info_with_layout(agent, it, permission, linear_layout, 0, 0, out);
}

HSA_API Code hsa_ext_image_create_with_layout(const Agent* handle, const Description* it,
                                              const void* data, u32 permission, u32 layout,
                                              u64 row_pitch, u64 slice_pitch, void** out) {
  return agent_call(handle, [&](Runtime& runtime, const Agent& agent) -> Reply {
    if (layout != linear_layout || data == nullptr || out == nullptr) return Code::invalid_argument;
    Image image = TRY(image_for(agent, it, permission));
    const Processor& processor = agent.gpu->model.processor();
    const bool is_buffer = it->geometry == Geometry::buffer;
    image.resource.base = image.level.base = emu::address_of(data);
    if (!is_buffer && image.level.base % tex::ImageResource::base_alignment != 0)
      return Code::invalid_argument;
    if (!apply({row_pitch, slice_pitch}, image, *it, processor)) return Code::unsupported_pitch;
    *out = TRY(place(runtime, (is_buffer ? tex::buffer_object : tex::image_object)(
                                  image.resource, it->format, processor)));
    runtime.images.add(*out, std::make_shared<Image>(image));
    return Code::success;
  });
}

HSA_API Code hsa_ext_image_create(const Agent* agent, const Description* it, const void* data,
                                  u32 permission, void** out) {
  return hsa_ext_image_create_with_layout(agent, it, data, permission, linear_layout, 0, 0, out);
}

HSA_API Code hsa_ext_image_destroy(const Agent* handle, const void* image) {
  return agent_call(handle, [&](Runtime& runtime, const Agent& /*agent*/) {
    return destroy(runtime, runtime.images, image);
  });
}

HSA_API Code hsa_ext_image_import(const Agent* agent, const void* from, u64 row_pitch,
                                  u64 slice_pitch, const void* image, const Box* box) {
  return copy_with_memory(agent, image, from, {row_pitch, slice_pitch}, box, /*is_import=*/true);
}

HSA_API Code hsa_ext_image_export(const Agent* agent, const void* image, void* to, u64 row_pitch,
                                  u64 slice_pitch, const Box* box) {
  return copy_with_memory(agent, image, to, {row_pitch, slice_pitch}, box, /*is_import=*/false);
}

// The formats must be the same, except that one may be the sRGB form of the other.
HSA_API Code hsa_ext_image_copy(const Agent* handle, const void* from_image,
                                const Dim3* from_corner, const void* to_image,
                                const Dim3* to_corner, const Dim3* size) {
  return agent_call(handle, [&](Runtime& runtime, const Agent& /*agent*/) -> Reply {
    const auto from = TRY(runtime.images.find(from_image));
    const auto to = TRY(runtime.images.find(to_image));
    const Rows source = TRY(rows_in(*from, from_corner, size));
    const Rows target = TRY(rows_in(*to, to_corner, size));
    const tex::TexelFormat& format = from->resource.format;
    if (format.widths != to->resource.format.widths || format.number != to->resource.format.number)
      return Code::invalid_argument;
    const u64 texel = from->level.texel_bytes;
    for_each_row(*size, [&](u64 y, u64 z) {
      move_bytes(target.at(y, z), source.at(y, z), size->x * texel);
      for (u64 x = 0; x < size->x && format != to->resource.format; ++x) {
        std::byte* it = target.at(y, z) + x * texel;
        store(it, to->resource.texel_of(from->resource.colour_of({load<u32>(it)}))[0]);
      }
    });
    return Code::success;
  });
}

// A depth image's colour is one number.
HSA_API Code hsa_ext_image_clear(const Agent* handle, const void* image_handle, const void* data,
                                 const Box* box) {
  return agent_call(handle, [&](Runtime& runtime, const Agent& /*agent*/) -> Reply {
    if (data == nullptr || box == nullptr) return Code::invalid_argument;
    const auto image = TRY(runtime.images.find(image_handle));
    const Rows rows = TRY(rows_in(*image, &box->corner, &box->size));
    const bool is_depth = image->resource.selectors[3] == tex::Selector::zero;
    const tex::RawTexel texel =
        image->resource.texel_of(is_depth ? tex::Colour{load<u32>(data)} : load<tex::Colour>(data));
    const u64 bytes = image->level.texel_bytes;
    std::vector<std::byte> row(box->size.x * bytes);
    for (u64 at = 0; at < row.size(); at += bytes) std::memcpy(&row[at], texel.data(), bytes);
    for_each_row(box->size,
                 [&](u64 y, u64 z) { move_bytes(rows.at(y, z), row.data(), row.size()); });
    return Code::success;
  });
}

HSA_API Code hsa_ext_sampler_create_v2(const Agent* handle, const SamplerDescription* it,
                                       void** out) {
  return agent_call(handle, [&](Runtime& runtime, const Agent& agent) -> Reply {
    using enum tex::AddressMode;
    constexpr std::array modes{wrap, clamp, border, wrap, mirror};
    if (it == nullptr || out == nullptr) return Code::invalid_argument;
    if (!has_images(agent) || it->is_normalised > 1 || it->is_linear > 1 ||
        std::ranges::max(it->modes) >= modes.size())
      return Code::unsupported_sampler;
    const tex::Filter filter = it->is_linear != 0 ? tex::Filter::linear : tex::Filter::point;
    const tex::Sampler sampler{
        .modes = {modes[it->modes[0]], modes[it->modes[1]], modes[it->modes[2]]},
        .is_unnormalised = it->is_normalised == 0,
        .magnifying = filter,
        .minifying = filter};
    *out = TRY(place(runtime, sampler.words(agent.gpu->model.processor())));
    runtime.samplers.add(*out, std::make_shared<std::monostate>());
    return Code::success;
  });
}

// The first version has one address mode for all axes.
HSA_API Code hsa_ext_sampler_create(const Agent* agent, const u32* it, void** out) {
  if (it == nullptr) return Code::invalid_argument;
  const SamplerDescription later{it[0], it[1], {it[2], it[2], it[2]}};
  return hsa_ext_sampler_create_v2(agent, &later, out);
}

HSA_API Code hsa_ext_sampler_destroy(const Agent* handle, const void* sampler) {
  return agent_call(handle, [&](Runtime& runtime, const Agent& /*agent*/) {
    return destroy(runtime, runtime.samplers, sampler);
  });
}

std::span<void* const> image_extension() {
  static const auto functions =
      [](auto*... each) { return std::array{reinterpret_cast<void*>(each)...}; }(
          hsa_ext_image_get_capability, hsa_ext_image_data_get_info, hsa_ext_image_create,
          hsa_ext_image_destroy, hsa_ext_image_copy, hsa_ext_image_import, hsa_ext_image_export,
          hsa_ext_image_clear, hsa_ext_sampler_create, hsa_ext_sampler_destroy,
          hsa_ext_image_get_capability_with_layout, hsa_ext_image_data_get_info_with_layout,
          hsa_ext_image_create_with_layout, hsa_ext_sampler_create_v2);
  return functions;
}

}  // namespace wavekiln::hsa
