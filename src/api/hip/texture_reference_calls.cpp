// Texture references, the older way to name a texture. Binding one makes a texture object from its
// settings, and copies it to the variable that kernels read.
#include "api/hip/operation.h"
#include "api/hip/registry.h"
#include "api/hip/textures.h"

namespace wavekiln::hip {
namespace {

using Reference = TextureReference;

constexpr unsigned override_format = 1;

template <class Body>
Error reference_call(Reference* reference, Body body, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (reference == nullptr) return hipErrorInvalidValue;
        TRY(texturing_processor(process));
        return body(process, *reference);
      },
      function);
}

void unbind(Process& process, Reference& it) {
  // A reset of the device may have destroyed it.
  std::ignore = process.textures.take(std::exchange(it.texture, nullptr));
}

Reply bind(Process& process, Reference& it, Resource resource, ElementFormat format) {
  const auto of_module = process.texture_references.find(&it);
  const Buffer variable =
      of_module ? of_module.value()->variable : TRY(registry().variable(process, &it));
  resource.bits = format.bits();
  const void* texture = TRY(create_texture(process, resource,
                                           {it.address_modes,
                                            it.is_linear,
                                            it.reads_fractions,
                                            it.is_srgb,
                                            {},
                                            it.has_normalised_coordinates,
                                            it.levels},
                                           {}, format));
  unbind(process, it);
  it.texture = texture;
  return submit(
      process,
      flat_copy(TRY(variable.slice(0, sizeof it)).address(), &it, sizeof it, host_to_device), {});
}

// A texture starts at an aligned address, and `offset` tells how far the memory is from there.
Reply bind_memory(Process& process, Reference& it, Resource resource, ElementFormat format,
                  Size* offset) {
  const Size skipped = emu::address_of(resource.source) % tex::ImageResource::base_alignment;
  if (skipped != 0 && offset == nullptr) return hipErrorInvalidValue;
  offer(offset, skipped);
  resource.source = static_cast<const char*>(resource.source) - skipped;
  if (resource.kind != Resource::linear) return bind(process, it, resource, format);
  // HIP's headers give UINT_MAX for the rest of the allocation.
  if (const auto allocation = process.allocations.holding(resource.source)) {
    resource.width = std::min(resource.width + skipped,
                              allocation->buffer.size() - allocation->offset_of(resource.source));
  }
  return bind(process, it, resource, format);
}

Error bind_call(Reference* reference, const Resource& resource, const ChannelBits* bits,
                Size* offset = nullptr, const char* function = __builtin_FUNCTION()) {
  return reference_call(
      reference,
      [&](Process& process, Reference& it) -> Reply {
        if (bits == nullptr || resource.source == nullptr) return hipErrorInvalidValue;
        const ElementFormat format = ElementFormat::from(*bits);
        return resource.kind < Resource::linear
                   ? bind(process, it, resource, format)
                   : bind_memory(process, it, resource, format, offset);
      },
      function);
}

Error set_array_call(Reference* reference, const Resource& resource, unsigned flags,
                     const char* function = __builtin_FUNCTION()) {
  return reference_call(
      reference,
      [&](Process& process, Reference& it) -> Reply {
        if (resource.source == nullptr || flags != override_format) return hipErrorInvalidValue;
        const auto& arrays =
            resource.kind == Resource::array ? process.arrays : process.mipmapped_arrays;
        const ElementFormat format = TRY(arrays.find(resource.source))->description.format;
        it.number_format = format.number;
        it.channels = format.channels;
        return bind(process, it, resource, format);
      },
      function);
}

Error source_call(const void** out, Reference* reference,
                  std::initializer_list<Resource::Kind> kinds,
                  const char* function = __builtin_FUNCTION()) {
  return reference_call(
      reference,
      [&](Process& process, const Reference& it) -> Reply {
        const Resource resource = TRY(process.textures.find(it.texture))->resource;
        return std::ranges::count(kinds, resource.kind) != 0 ? give(out, resource.source)
                                                             : hipErrorInvalidValue;
      },
      function);
}

template <class Change>
Error set_call(Reference* reference, Change change, const char* function = __builtin_FUNCTION()) {
  return reference_call(
      reference,
      [&](Process& /*process*/, Reference& it) {
        change(it);
        return hipSuccess;
      },
      function);
}

template <class T, class Part>
Error get_call(T* out, Reference* reference, Part part,
               const char* function = __builtin_FUNCTION()) {
  return reference_call(
      reference, [&](Process& /*process*/, const Reference& it) { return give(out, part(it)); },
      function);
}

}  // namespace

HIP_API Error hipGetTextureReference(const void** reference, const void* symbol) {
  return device_call([&](Process& process) -> Reply {
    TRY(texturing_processor(process));
    return give(reference, symbol);
  });
}

HIP_API Error hipModuleGetTexRef(Reference** reference, Module module, const char* name) {
  return device_call([&](Process& process) -> Reply {
    if (reference == nullptr || name == nullptr || *name == '\0') return hipErrorInvalidValue;
    TRY(texturing_processor(process));
    const Buffer variable = TRY(process.find_variable(module, name));
    if (variable.size() != sizeof(Reference)) return hipErrorNotFound;
    constexpr unsigned clamp = 1, floats = 0x20;
    const auto state = std::make_shared<TextureReferenceState>(
        TextureReferenceState{{.reads_fractions = 1,
                               .address_modes = {clamp, clamp, clamp},
                               .channels = 1,
                               .number_format = floats},
                              module,
                              variable});
    process.texture_references.add_at(&state->reference, state);
    return give(reference, &state->reference);
  });
}

HIP_API Error hipBindTexture(Size* offset, Reference* reference, const void* memory,
                             const ChannelBits* bits, Size size) {
  return bind_call(reference, {Resource::linear, memory, {}, size}, bits, offset);
}
HIP_API Error hipBindTexture2D(Size* offset, Reference* reference, const void* memory,
                               const ChannelBits* bits, Size width, Size height, Size pitch) {
  return bind_call(reference, {Resource::pitched, memory, {}, width, height, pitch}, bits, offset);
}
HIP_API Error hipBindTextureToArray(Reference* reference, const void* array,
                                    const ChannelBits* bits) {
  return bind_call(reference, {Resource::array, array}, bits);
}
HIP_API Error hipBindTextureToMipmappedArray(Reference* reference, const void* array,
                                             const ChannelBits* bits) {
  return bind_call(reference, {Resource::mipmapped_array, array}, bits);
}

HIP_API Error hipUnbindTexture(Reference* reference) {
  return reference_call(reference, [](Process& process, Reference& it) {
    unbind(process, it);
    return hipSuccess;
  });
}

HIP_API Error hipTexRefSetArray(Reference* reference, const void* array, unsigned flags) {
  return set_array_call(reference, {Resource::array, array}, flags);
}
HIP_API Error hipTexRefSetMipmappedArray(Reference* reference, const void* array, unsigned flags) {
  return set_array_call(reference, {Resource::mipmapped_array, array}, flags);
}

HIP_API Error hipTexRefSetAddress(Size* offset, Reference* reference, const void* memory,
                                  Size size) {
  return reference_call(reference, [&](Process& process, Reference& it) {
    return bind_memory(process, it, {Resource::linear, memory, {}, size},
                       {it.number_format, it.channels}, offset);
  });
}

HIP_API Error hipTexRefSetAddress2D(Reference* reference, const PlaneDescription* plane,
                                    const void* memory, Size pitch) {
  return reference_call(reference, [&](Process& process, Reference& it) -> Reply {
    if (plane == nullptr) return hipErrorInvalidValue;
    return bind(process, it, {Resource::pitched, memory, {}, plane->width, plane->height, pitch},
                plane->format);
  });
}

HIP_API Error hipTexRefGetArray(const void** array, Reference* reference) {
  return source_call(array, reference, {Resource::array});
}
HIP_API Error hipTexRefGetMipMappedArray(const void** array, Reference* reference) {
  return source_call(array, reference, {Resource::mipmapped_array});
}
HIP_API Error hipTexRefGetAddress(const void** memory, Reference* reference) {
  return source_call(memory, reference, {Resource::linear, Resource::pitched});
}

// ROCm always gives zero.
HIP_API Error hipGetTextureAlignmentOffset(Size* offset, Reference* reference) {
  return get_call(offset, reference, [](const Reference& /*it*/) { return Size{0}; });
}

HIP_API Error hipTexRefSetAddressMode(Reference* reference, unsigned axis, unsigned mode) {
  if (axis > 2) return finish_call(__func__, hipErrorInvalidValue);
  return set_call(reference, [&](Reference& it) { it.address_modes[axis] = mode; });
}
// ROCm refuses the third axis here.
HIP_API Error hipTexRefGetAddressMode(unsigned* mode, Reference* reference, unsigned axis) {
  if (axis > 1) return finish_call(__func__, hipErrorInvalidValue);
  return get_call(mode, reference, [&](const Reference& it) { return it.address_modes[axis]; });
}

HIP_API Error hipTexRefSetFilterMode(Reference* reference, int is_linear) {
  return set_call(reference, [&](Reference& it) { it.is_linear = is_linear; });
}
HIP_API Error hipTexRefGetFilterMode(int* is_linear, Reference* reference) {
  return get_call(is_linear, reference, [](const Reference& it) { return it.is_linear; });
}

HIP_API Error hipTexRefSetFlags(Reference* reference, unsigned flags) {
  return set_call(reference, [&](Reference& it) { SamplingFlags::set(it, flags); });
}
HIP_API Error hipTexRefGetFlags(unsigned* flags, Reference* reference) {
  return get_call(flags, reference, [](const Reference& it) { return SamplingFlags::of(it); });
}

HIP_API Error hipTexRefSetFormat(Reference* reference, unsigned number, unsigned channels) {
  return set_call(reference, [&](Reference& it) {
    it.number_format = number;
    it.channels = channels;
  });
}
HIP_API Error hipTexRefGetFormat(unsigned* number, unsigned* channels, Reference* reference) {
  return reference_call(reference, [&](Process& /*process*/, const Reference& it) -> Reply {
    if (number == nullptr) return hipErrorInvalidValue;
    *number = it.number_format;
    return give(channels, it.channels);
  });
}

HIP_API Error hipTexRefSetMaxAnisotropy(Reference* reference, unsigned anisotropy) {
  return set_call(reference, [&](Reference& it) { it.levels.anisotropy = anisotropy; });
}
HIP_API Error hipTexRefGetMaxAnisotropy(unsigned* anisotropy, Reference* reference) {
  return get_call(anisotropy, reference, [](const Reference& it) { return it.levels.anisotropy; });
}

HIP_API Error hipTexRefSetMipmapFilterMode(Reference* reference, int is_linear) {
  return set_call(reference, [&](Reference& it) { it.levels.is_linear = is_linear; });
}
HIP_API Error hipTexRefGetMipmapFilterMode(int* is_linear, Reference* reference) {
  return get_call(is_linear, reference, [](const Reference& it) { return it.levels.is_linear; });
}

HIP_API Error hipTexRefSetMipmapLevelBias(Reference* reference, float bias) {
  return set_call(reference, [&](Reference& it) { it.levels.bias = bias; });
}
HIP_API Error hipTexRefGetMipmapLevelBias(float* bias, Reference* reference) {
  return get_call(bias, reference, [](const Reference& it) { return it.levels.bias; });
}

HIP_API Error hipTexRefSetMipmapLevelClamp(Reference* reference, float least, float greatest) {
  return set_call(reference, [&](Reference& it) {
    it.levels.least = least;
    it.levels.greatest = greatest;
  });
}
HIP_API Error hipTexRefGetMipmapLevelClamp(float* least, float* greatest, Reference* reference) {
  return reference_call(reference, [&](Process& /*process*/, const Reference& it) -> Reply {
    if (least == nullptr) return hipErrorInvalidValue;
    *least = it.levels.least;
    return give(greatest, it.levels.greatest);
  });
}

}  // namespace wavekiln::hip
