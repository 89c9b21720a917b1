// Texture and surface objects, in the runtime's structs and in the driver's.
#include "api/hip/textures.h"

namespace wavekiln::hip {
namespace {

// HIP_RESOURCE_DESC.
struct DriverResource {
  Resource::Kind kind;
  const void* source;
  ElementFormat format;
  Size width, height, pitch;
};

// HIP_TEXTURE_DESC.
struct DriverSampling {
  std::array<unsigned, 3> address_modes;
  int is_linear;
  unsigned flags;
  Sampling::Levels levels;
  std::array<float, 4> border;
};

// hipResourceViewFormat counts through 1, 2 and 4 channels of each of these.
Result<ElementFormat> format_of(const View& view) {
  constexpr std::array<unsigned, 8> numbers{0x01, 0x08, 0x02, 0x09, 0x03, 0x0a, 0x10, 0x20};
  const unsigned index = view.format - 1;
  if (index < 3 * numbers.size()) return ElementFormat{numbers[index / 3], 1U << index % 3};
  return Diagnostic{Status::invalid_argument, "bad-format",
                    cat("ROCm has no views of format ", view.format),
                    "name a format that is not compressed"};
}

Reply create(Process& process, const void** texture, const Resource& resource,
             const Sampling& sampling, const View* view) {
  if (texture == nullptr || (view != nullptr && resource.kind >= Resource::linear))
    return hipErrorInvalidValue;
  if (view == nullptr) return give(texture, TRY(create_texture(process, resource, sampling)));
  return give(texture,
              TRY(create_texture(process, resource, sampling, *view, TRY(format_of(*view)))));
}

Error destroy_call(const void* texture, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (texture != nullptr) TRY(process.textures.take(texture));
        return hipSuccess;
      },
      function);
}

template <class T, class Part>
Error describe_call(T* out, const void* texture, Part part,
                    const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        return give(out, std::invoke(part, *TRY(process.textures.find(texture))));
      },
      function);
}

}  // namespace

HIP_API Error hipCreateTextureObject(const void** texture, const Resource* resource,
                                     const Sampling* sampling, const View* view) {
  return device_call([&](Process& process) -> Reply {
    if (resource == nullptr || sampling == nullptr) return hipErrorInvalidValue;
    return create(process, texture, *resource, *sampling, view);
  });
}

HIP_API Error hipTexObjectCreate(const void** texture, const DriverResource* resource,
                                 const DriverSampling* given, const View* view) {
  return device_call([&](Process& process) -> Reply {
    if (resource == nullptr || given == nullptr) return hipErrorInvalidValue;
    Sampling sampling{.address_modes = given->address_modes,
                      .is_linear = given->is_linear,
                      .border = given->border,
                      .levels = given->levels};
    SamplingFlags::set(sampling, given->flags);
    const auto& [kind, source, format, width, height, pitch] = *resource;
    return create(process, texture, {kind, source, format.bits(), width, height, pitch}, sampling,
                  view);
  });
}

HIP_API Error hipCreateSurfaceObject(const void** surface, const Resource* resource) {
  return device_call([&](Process& process) -> Reply {
    if (resource == nullptr || resource->kind != Resource::array || resource->source == nullptr)
      return hipErrorInvalidValue;
    const unsigned flags = TRY(process.arrays.find(resource->source))->description.flags;
    if (flags != 0 && (flags & ArrayDescription::for_surfaces) == 0) return hipErrorInvalidValue;
    return create(process, surface, *resource, {}, nullptr);
  });
}

HIP_API Error hipDestroyTextureObject(const void* texture) { return destroy_call(texture); }
HIP_API Error hipTexObjectDestroy(const void* texture) { return destroy_call(texture); }
HIP_API Error hipDestroySurfaceObject(const void* surface) { return destroy_call(surface); }

// ROCm 5 gave these two C++ names.
HIP_API decltype(hipCreateSurfaceObject) mangled_create_surface asm(
    "_Z22hipCreateSurfaceObjectPP13__hip_surfacePK15hipResourceDesc")
    __attribute__((alias("hipCreateSurfaceObject")));
HIP_API decltype(hipDestroySurfaceObject) mangled_destroy_surface asm(
    "_Z23hipDestroySurfaceObjectP13__hip_surface")
    __attribute__((alias("hipDestroySurfaceObject")));

HIP_API Error hipGetTextureObjectResourceDesc(Resource* out, const void* texture) {
  return describe_call(out, texture, &TextureState::resource);
}
HIP_API Error hipGetTextureObjectTextureDesc(Sampling* out, const void* texture) {
  return describe_call(out, texture, &TextureState::sampling);
}
HIP_API Error hipGetTextureObjectResourceViewDesc(View* out, const void* texture) {
  return describe_call(out, texture, &TextureState::view);
}
HIP_API Error hipTexObjectGetResourceViewDesc(View* out, const void* texture) {
  return describe_call(out, texture, &TextureState::view);
}

HIP_API Error hipTexObjectGetResourceDesc(DriverResource* out, const void* texture) {
  return describe_call(out, texture, [](const TextureState& it) {
    const auto& [kind, source, bits, width, height, pitch] = it.resource;
    return DriverResource{kind, source, ElementFormat::from(bits), width, height, pitch};
  });
}

HIP_API Error hipTexObjectGetTextureDesc(DriverSampling* out, const void* texture) {
  return describe_call(out, texture, [](const TextureState& it) {
    const Sampling& sampling = it.sampling;
    return DriverSampling{sampling.address_modes, sampling.is_linear, SamplingFlags::of(sampling),
                          sampling.levels, sampling.border};
  });
}

}  // namespace wavekiln::hip
