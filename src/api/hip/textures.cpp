#include "api/hip/textures.h"

#include "api/hip/release.h"
#include "support/bytes.h"

namespace wavekiln::hip {
namespace {

static_assert(sizeof(Resource) == 64 && sizeof(Sampling) == 64 && sizeof(View) == 48 &&
              sizeof(TextureReference) == 88);

// What ROCm reports as textureAlignment and texturePitchAlignment.
constexpr Size alignment = 256;

struct Descriptors {
  tex::ImageObject image;
  tex::Sampler::Words sampler;
};

Diagnostic bad_texture(std::string message, std::string fix) {
  return {Status::invalid_argument, "bad-texture", std::move(message), std::move(fix)};
}

Diagnostic lacking(std::string_view what) {
  return {Status::not_supported, "bad-texture", cat("ROCm has no ", what), "do without it"};
}

// Before release 7, the mode of the first axis serves for all.
Result<tex::Sampler> sampler_for(const Sampling& it, const Resource& resource) {
  using enum tex::AddressMode;
  constexpr std::array modes{wrap, clamp, mirror, border};
  if (it.levels.anisotropy != 0) return lacking("anisotropic filtering");
  if (it.levels.bias != 0) return lacking("bias for the level of detail");
  const auto filter = [](int is_linear) {
    return is_linear != 0 ? tex::Filter::linear : tex::Filter::point;
  };
  tex::Sampler sampler{.is_unnormalised = it.has_normalised_coordinates == 0,
                       .magnifying = filter(it.is_linear),
                       .minifying = filter(it.is_linear)};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const tex::AddressMode mode = modes[it.address_modes[release() < 7 ? 0 : axis] % modes.size()];
    sampler.modes[axis] = sampler.is_unnormalised && mode != border ? clamp : mode;
  }
  if (resource.kind != Resource::mipmapped_array) return sampler;
  if (sampler.is_unnormalised)
    return bad_texture("a mipmapped texture's coordinates count texels", "set normalizedCoords");
  sampler.between_levels = filter(it.levels.is_linear);
  return sampler;
}

Result<tex::ImageResource> image_in_array(Process& process, const ArrayState& array,
                                          tex::ImageResource image, const Sampling& sampling) {
  if (image.format.bytes() != array.image.format.bytes())
    return bad_texture("a view's elements differ in size from its array's",
                       "choose another format");
  const Processor& processor = *TRY(texturing_processor(process));
  if (processor.family == Family::cdna2 && array.description.size.z != 0 && sampling.is_linear != 0)
    return lacking(cat("linear filtering of volumes and layers on ", processor.name));
  image.base = array.image.base;
  image.shape = array.image.shape;
  image.size = array.image.size;
  image.last_level = array.image.last_level;
  return image;
}

Result<tex::ImageResource> image_in_memory(Process& process, const Resource& it,
                                           tex::ImageResource image, const Processor& processor) {
  const Size texel = image.format.bytes();
  const bool is_line = it.kind == Resource::linear;
  const Size width = is_line ? it.width / texel : it.width;
  const Size height = is_line ? 1 : it.height;
  if (is_line && image.format.is_srgb)
    return bad_texture("a texture in linear memory cannot be sRGB",
                       "use an array, or pitched memory");
  image.base = emu::address_of(it.source);
  if (image.base % alignment != 0 || (!is_line && it.pitch % alignment != 0)) {
    return bad_texture("a texture's memory is not aligned",
                       cat("make its address and its pitch multiples of ", alignment));
  }
  if (width - 1 >= (is_line ? tex::most_texels_in_buffer : tex::most_texels_across) - 1 ||
      height - 1 >= tex::most_texels_across - 1) {
    return bad_texture(cat("a texture cannot have ", width, " by ", height, " texels"),
                       "keep within the device's limits");
  }
  image.shape = is_line ? tex::Shape::line : tex::Shape::plane;
  image.size = {static_cast<unsigned>(width), static_cast<unsigned>(height), 1};
  if (!is_line && image.can_have_pitch(processor))
    image.pitch = std::min<Size>(it.pitch / texel, tex::most_texels_across);
  if (height > 1 && image.level(0, processor).row_bytes != it.pitch) {
    return bad_texture(cat(processor.name, " cannot sample rows of ", width * texel,
                           " bytes that are ", it.pitch, " apart"),
                       "take the pitch from hipMallocPitch");
  }
  const auto allocation = process.allocations.holding(it.source);
  if (!allocation)
    return bad_texture("a texture's memory is not an allocation", "check its address");
  TRY(allocation->buffer.slice(allocation->offset_of(it.source),
                               (height - 1) * it.pitch + width * texel));
  return image;
}

}  // namespace

Result<const void*> create_texture(Process& process, const Resource& resource,
                                   const Sampling& sampling, const View& view,
                                   std::optional<ElementFormat> format) {
  const Processor& processor = *TRY(texturing_processor(process));
  if (resource.source == nullptr || resource.kind < 0 || resource.kind > Resource::pitched)
    return bad_texture("a texture has no array and no memory", "fill in its resource");
  std::shared_ptr<ArrayState> array;
  if (resource.kind == Resource::array) array = TRY(process.arrays.find(resource.source));
  if (resource.kind == Resource::mipmapped_array)
    array = TRY(process.mipmapped_arrays.find(resource.source));

  const tex::Sampler sampler = TRY(sampler_for(sampling, resource));
  const tex::ChannelFormat channels =
      TRY(format.value_or(array ? array->description.format : ElementFormat::from(resource.bits))
              .as_read(sampling.reads_fractions != 0, sampling.is_srgb != 0));
  const tex::ImageResource bare = tex::image_of_format(channels).value_or(tex::ImageResource());
  const tex::ImageResource image = TRY(array ? image_in_array(process, *array, bare, sampling)
                                             : image_in_memory(process, resource, bare, processor));

  const DeviceState& device = process.current();
  const Buffer buffer = TRY(device.device.allocate(sizeof(Descriptors), MemoryKind::host));
  excuse_from_leak_check(buffer);
  const auto describe = resource.kind == Resource::linear ? tex::buffer_object : tex::image_object;
  store(buffer.address(),
        Descriptors{describe(image, channels, processor), sampler.words(processor)});
  process.textures.add_at(buffer.address(), std::make_shared<TextureState>(TextureState{
                                                buffer, device.number, resource, sampling, view}));
  return static_cast<const void*>(buffer.address());
}

}  // namespace wavekiln::hip
