// Arrays, textures and surfaces. Device 0 has a texture unit, and device 1 has none. The expected
// values follow the formulas of CUDA's guide, and the status codes are those of AMD's
// library 6.4.3.
#include <hip/hip_runtime.h>

#include <array>
#include <numeric>
#include <vector>

#include "hip/common.h"

#pragma clang diagnostic ignored "-Wdeprecated-declarations"

#if defined(__gfx942__)
#define WITH_IMAGES(...)
#else
#define WITH_IMAGES(...) __VA_ARGS__
#endif

texture<float, 2, hipReadModeElementType> bound;

namespace {

constexpr int width = 8;
constexpr int height = 4;

enum class Read { plane, volume, layer, level, fetch, reference };

__global__ void sample(float* out, hipTextureObject_t it, Read how, float x, float y, float z) {
  WITH_IMAGES(switch (how) {
    case Read::plane: *out = tex2D<float>(it, x, y); break;
    case Read::volume: *out = tex3D<float>(it, x, y, z); break;
    case Read::layer: *out = tex2DLayered<float>(it, x, y, static_cast<int>(z)); break;
    case Read::level: *out = tex2DLod<float>(it, x, y, z); break;
    case Read::fetch: *out = tex1Dfetch<float>(it, static_cast<int>(x)); break;
    case Read::reference: *out = tex2D(bound, x, y); break;
  })
}

__global__ void add_row_number(hipSurfaceObject_t it) {
  WITH_IMAGES(float value = 0; surf2Dread(&value, it, threadIdx.x * sizeof value, threadIdx.y);
              surf2Dwrite(value + 100 * threadIdx.y, it, threadIdx.x * sizeof value, threadIdx.y);)
}

struct Textures : WithValues {
  static std::vector<float> counting(int count, float first = 0) {
    std::vector<float> all(count);
    std::iota(all.begin(), all.end(), first);
    return all;
  }

  static void fill(hipArray_t array, hipExtent size, float first = 0) {
    std::vector<float> texels = counting(size.width * size.height * size.depth, first);
    hipMemcpy3DParms copy{};
    copy.srcPtr = {texels.data(), size.width * sizeof(float), size.width, size.height};
    copy.dstArray = array;
    copy.extent = size;
    copy.kind = hipMemcpyHostToDevice;
    OK(hipMemcpy3D(&copy));
  }

  // Texel n holds n.
  void make_array(size_t depth = 0, unsigned flags = 0) {
    OK(hipMalloc3DArray(&array, &floats, {width, height, depth}, flags));
    fill(array, {width, height, std::max<size_t>(depth, 1)});
    resource.resType = hipResourceTypeArray;
    resource.res.array.array = array;
  }

  float read(Read how, float x, float y = 0, float z = 0) {
    hipTextureObject_t texture{};
    if (how != Read::reference)
      EXPECT_EQ(hipCreateTextureObject(&texture, &resource, &sampling, nullptr), hipSuccess);
    auto* out = reinterpret_cast<float*>(values);
    sample<<<1, 1>>>(out, texture, how, x, y, z);
    EXPECT_EQ(hipDeviceSynchronize(), hipSuccess);
    EXPECT_EQ(hipDestroyTextureObject(texture), hipSuccess);
    return *out;
  }

  const hipChannelFormatDesc floats = hipCreateChannelDesc<float>();
  hipArray_t array = nullptr;
  hipResourceDesc resource{};
  hipTextureDesc sampling{};
};

TEST_F(Textures, AreFilteredAndAddressed) {
  make_array();
  EXPECT_EQ(read(Read::plane, 2.9F, 1.1F), 10);
  EXPECT_EQ(read(Read::plane, 20, -3), 7);
  sampling.filterMode = hipFilterModeLinear;
  EXPECT_EQ(read(Read::plane, 2.75F, 2), 2.25F + 1.5F * width);
  sampling = {{hipAddressModeWrap, hipAddressModeClamp}};
  sampling.normalizedCoords = 1;
  // Before release 7, the first axis's mode serves for all.
  EXPECT_EQ(read(Read::plane, 1.25F, 1.25F), 2 + (release() < 7 ? 1 : 3) * width);
  sampling.addressMode[0] = hipAddressModeBorder;
  EXPECT_EQ(read(Read::plane, -0.25F, 0.5F), 0);
}

TEST_F(Textures, HaveVolumesAndLayers) {
  sampling.filterMode = hipFilterModeLinear;
  make_array(3);
  EXPECT_EQ(read(Read::volume, 0.5F, 0.5F, 2), 1.5F * width * height);
  make_array(3, hipArrayLayered);
  EXPECT_EQ(read(Read::layer, 1.5F, 0.5F, 2), 1 + 2 * width * height);
}

TEST_F(Textures, HaveLevels) {
  hipMipmappedArray_t levels = nullptr;
  EXPECT_EQ(hipMallocMipmappedArray(&levels, &floats, {width, height, 0}, 5, 0),
            hipErrorInvalidValue);
  OK(hipMallocMipmappedArray(&levels, &floats, {width, height, 0}, 3, 0));
  for (const unsigned number : {0, 1, 2}) {
    OK(hipGetMipmappedArrayLevel(&array, levels, number));
    fill(array, {size_t{width} >> number, size_t{height} >> number, 1}, 100 * number);
  }
  resource.resType = hipResourceTypeMipmappedArray;
  resource.res.mipmap.mipmap = levels;
  sampling.normalizedCoords = 1;
  EXPECT_EQ(read(Read::level, 0.5F, 0.5F, 1), 106);
  sampling.mipmapFilterMode = hipFilterModeLinear;
  EXPECT_EQ(read(Read::level, 0, 0, 1.25F), 125);
  OK(hipFreeMipmappedArray(levels));
}

TEST_F(Textures, ReadPlainMemory) {
  void* memory = nullptr;
  size_t pitch = 0;
  const std::array<unsigned char, 4> bytes{0, 51, 102, 255};
  OK(hipMallocPitch(&memory, &pitch, 300, 2));
  OK(hipMemcpy2D(memory, pitch, bytes.data(), 2, 2, 2, hipMemcpyHostToDevice));
  sampling.readMode = hipReadModeNormalizedFloat;
  resource.resType = hipResourceTypePitch2D;
  resource.res.pitch2D = {memory, hipCreateChannelDesc<unsigned char>(), 2, 2, pitch};
  EXPECT_EQ(read(Read::plane, 0, 1), 0.4F);
  resource.resType = hipResourceTypeLinear;
  EXPECT_EQ(read(Read::fetch, 1), 0.2F);
  EXPECT_EQ(read(Read::fetch, pitch), 0);

  hipTextureObject_t texture{};
  resource.res.linear.devPtr = static_cast<char*>(memory) + 1;
  EXPECT_EQ(hipCreateTextureObject(&texture, &resource, &sampling, nullptr), hipErrorInvalidValue);
}

TEST_F(Textures, AreBoundToReferences) {
  make_array();
  bound.filterMode = hipFilterModeLinear;
  OK(hipBindTextureToArray(bound, array, floats));
  EXPECT_EQ(read(Read::reference, 2, 0.5F), 1.5F);
  OK(hipUnbindTexture(bound));
}

TEST_F(Textures, SurfacesAreReadAndWritten) {
  make_array(0, hipArraySurfaceLoadStore);
  hipSurfaceObject_t surface{};
  OK(hipCreateSurfaceObject(&surface, &resource));
  add_row_number<<<1, dim3(width, height)>>>(surface);
  std::array<float, 4> corner{};
  OK(hipMemcpy2DFromArray(corner.data(), 8, array, 4, 2, 8, 2, hipMemcpyDeviceToHost));
  EXPECT_EQ(corner, (std::array<float, 4>{217, 218, 325, 326}));
  OK(hipDestroySurfaceObject(surface));
}

TEST_F(Textures, ArraysCheckTheirCopiesAndHandles) {
  make_array();
  std::vector<float> texels = counting(width * height, 50);
  OK(hipMemcpyToArray(array, 0, 0, texels.data(), 4 * texels.size(), hipMemcpyHostToDevice));
  EXPECT_EQ(read(Read::plane, 1, 3), 75);
  EXPECT_EQ(hipMemcpy2DToArray(array, 4, 0, texels.data(), 32, 32, 1, hipMemcpyHostToDevice),
            hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpy2DToArray(array, 0, 0, texels.data(), 16, 32, 1, hipMemcpyHostToDevice),
            hipErrorInvalidPitchValue);
  unsigned type = 0;
  OK(hipPointerGetAttribute(&type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, array));
  EXPECT_EQ(type, hipMemoryTypeArray);
  OK(hipFreeArray(array));
  EXPECT_EQ(hipFreeArray(array), hipErrorContextIsDestroyed);
  const hipChannelFormatDesc three = hipCreateChannelDesc(8, 8, 8, 0, hipChannelFormatKindUnsigned);
  EXPECT_EQ(hipMallocArray(&array, &three, 4, 4), hipErrorInvalidValue);
  EXPECT_EQ(hipMallocArray(&array, &floats, 16385, 1), hipErrorInvalidValue);
}

TEST_F(Textures, NeedATextureUnit) {
  for (const int device : {0, 1}) {
    hipDeviceProp_t properties;
    int has_images = -1;
    OK(hipGetDeviceProperties(&properties, device));
    OK(hipDeviceGetAttribute(&has_images, hipDeviceAttributeImageSupport, device));
    EXPECT_EQ(has_images, 1 - device);
    int depth = -1;
    OK(hipDeviceGetAttribute(&depth, hipDeviceAttributeMaxTexture3DDepth, device));
    EXPECT_EQ(depth, 8192 * has_images);
    EXPECT_EQ(properties.maxTexture3D[2], depth);
  }
  OK(hipSetDevice(1));
  EXPECT_EQ(hipMallocArray(&array, &floats, 4, 4), hipErrorNotSupported);
}

}  // namespace
