// An ordinary HIP program, run under the drop-in library. Its types and constants are the vendor's,
// so it checks wavekiln's copy of the interface. The expected codes are those in the source of
// the runtimes of ROCm 5.2.3 and 6.4, or of the later one where the earlier has no check.
#include <dlfcn.h>

#include <array>
#include <future>

#include "hip/common.h"

// From hip_ext.h, which only a HIP compiler can include.
#if HIP_VERSION_MAJOR >= 6
extern "C"
#endif
    hipError_t hipExtModuleLaunchKernel(hipFunction_t, uint32_t, uint32_t, uint32_t, uint32_t,
                                        uint32_t,
                                        uint32_t,  // NOLINT(readability-*)
                                        size_t, hipStream_t, void**, void**, hipEvent_t, hipEvent_t,
                                        uint32_t);

namespace {

using Ints = std::array<int, 64>;

struct Hip : testing::Test {
  void SetUp() override {
    OK(hipModuleLoad(&module, "kernels.hsaco"));
    OK(hipModuleGetFunction(&scale, module, "scale"));
    OK(hipMalloc(&values, sizeof(Ints)));
    OK(hipMemsetD32(values, 1, 64));
  }
  void TearDown() override { OK(hipDeviceReset()); }

  // values[i] = values[i] * factor + i
  hipError_t launch(int factor, hipStream_t stream = nullptr, dim3 grid = 1, dim3 block = 64,
                    unsigned lds = 0) {
    std::array<void*, 2> arguments{static_cast<void*>(&values), &factor};
    return hipModuleLaunchKernel(scale, grid.x, grid.y, grid.z, block.x, block.y, block.z, lds,
                                 stream, arguments.data(), nullptr);
  }

  [[nodiscard]] int value(int index) const {
    int result = -1;
    EXPECT_EQ(hipMemcpyDtoH(&result, values + index, sizeof result), hipSuccess);
    return result;
  }

  hipModule_t module = nullptr;
  hipFunction_t scale = nullptr;
  int* values = nullptr;
};

TEST_F(Hip, DescribesTheDevice) {
  int number = 0;
  OK(hipGetDeviceCount(&number));
  EXPECT_EQ(number, 2);
  EXPECT_EQ(hipSetDevice(2), hipErrorInvalidDevice);
  OK(hipRuntimeGetVersion(&number));
  EXPECT_EQ(number / 10'000'000, release());

  hipDeviceProp_t device;
  OK(hipGetDeviceProperties(&device, 0));
  EXPECT_STREQ(device.gcnArchName, "gfx906:sramecc+:xnack-");
  EXPECT_EQ(device.sharedMemPerBlock, 65536U);
  EXPECT_TRUE(device.arch.hasDoubles && device.arch.has3dGrid && !device.arch.hasSurfaceFuncs);
  std::size_t limit = 0;
  OK(hipDeviceGetLimit(&limit, hipLimitMallocHeapSize));
  EXPECT_EQ(limit, 8U << 20);
  EXPECT_EQ(hipDeviceGetLimit(&limit, hipLimitPrintfFifoSize), hipErrorUnsupportedLimit);
  const std::array<std::array<int, 3>, 7> attributes{{
      {hipDeviceAttributeWarpSize, device.warpSize, 64},
      {hipDeviceAttributeMaxThreadsPerBlock, device.maxThreadsPerBlock, 1024},
      {hipDeviceAttributeMaxBlockDimZ, device.maxThreadsDim[2], 1024},
      {hipDeviceAttributeComputeCapabilityMajor, device.major, 9},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor, device.maxThreadsPerMultiProcessor, 2560},
      {hipDeviceAttributeManagedMemory, device.managedMemory, 1},
      {hipDeviceAttributePageableMemoryAccess, device.pageableMemoryAccess, 0},
  }};
  for (const auto [attribute, property, expected] : attributes) {
    OK(hipDeviceGetAttribute(&number, static_cast<hipDeviceAttribute_t>(attribute), 0));
    EXPECT_EQ(number, expected) << attribute;
    EXPECT_EQ(property, expected) << attribute;
  }
}

#pragma clang diagnostic ignored "-Wdeprecated-declarations"
TEST_F(Hip, HasAContextForEachDevice) {
  hipCtx_t created = nullptr;
  hipCtx_t popped = nullptr;
  EXPECT_EQ(hipCtxCreate(&created, 0, 2), hipErrorInvalidValue);
  OK(hipCtxCreate(&created, 0, 0));
  OK(hipCtxPushCurrent(created));
  OK(hipCtxPopCurrent(&popped));
  EXPECT_EQ(popped, created);
  EXPECT_EQ(hipCtxSetCurrent(reinterpret_cast<hipCtx_t>(&popped)), hipErrorInvalidContext);
  OK(hipCtxDestroy(created));
  EXPECT_EQ(hipCtxPopCurrent(&popped), hipErrorInvalidContext);
}

TEST_F(Hip, KeepsTheLastErrorForEachThread) {
  EXPECT_EQ(hipMalloc(nullptr, 4), hipErrorInvalidValue);
  EXPECT_EQ(std::async(std::launch::async, hipPeekAtLastError).get(), hipSuccess);
  EXPECT_EQ(hipPeekAtLastError(), hipErrorInvalidValue);
  EXPECT_EQ(hipGetLastError(), hipErrorInvalidValue);
  EXPECT_EQ(hipGetLastError(), hipSuccess);
  EXPECT_STREQ(hipGetErrorName(hipErrorNoBinaryForGpu), "hipErrorNoBinaryForGpu");
}

TEST_F(Hip, GivesTheRealCodesForModules) {
  hipModule_t other = nullptr;
  hipFunction_t function = nullptr;
  EXPECT_EQ(hipModuleLoad(&other, "missing.hsaco"), hipErrorFileNotFound);
  EXPECT_EQ(hipModuleLoadData(&other, std::string(100, 'x').c_str()), hipErrorInvalidImage);
  EXPECT_EQ(hipModuleLoadData(&other, nullptr), hipErrorInvalidValue);
  EXPECT_EQ(hipModuleGetFunction(&function, module, "ordinary"), hipErrorNotFound);
  EXPECT_EQ(hipModuleGetFunction(&function, module, ""), hipErrorInvalidValue);
  EXPECT_EQ(hipModuleGetFunction(&function, nullptr, "scale"), hipErrorInvalidHandle);
  OK(hipModuleUnload(module));
  EXPECT_EQ(launch(1), hipErrorInvalidHandle);
}

TEST_F(Hip, GivesTheRealCodesForLaunches) {
  EXPECT_EQ(launch(1, nullptr, 0), hipErrorInvalidValue);
  EXPECT_EQ(launch(1, nullptr, 1, {64, 32}),
            by_release(hipErrorInvalidConfiguration, hipErrorInvalidValue));
  EXPECT_EQ(launch(1, nullptr, 1, 64, 65537), hipErrorInvalidValue);
  EXPECT_EQ(launch(1, nullptr, 1U << 26), hipErrorInvalidConfiguration);
  EXPECT_EQ(hipModuleLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr),
            hipErrorInvalidValue);
  OK(hipModuleGetFunction(&scale, module, "reverse"));
  EXPECT_EQ(launch(1, nullptr, 1, 512), hipErrorLaunchFailure);
  int limit = 0;
  OK(hipFuncGetAttribute(&limit, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, scale));
  EXPECT_EQ(limit, 256);
}

TEST_F(Hip, ReportsAFaultAtTheNextWait) {
  OK(launch(1, nullptr, 1000));
  EXPECT_EQ(hipDeviceSynchronize(), hipErrorIllegalAddress);
  OK(hipModuleGetFunction(&scale, module, "trap"));
  OK(launch(1));
  EXPECT_EQ(hipStreamSynchronize(nullptr), hipErrorLaunchFailure);
}

TEST_F(Hip, TakesArgumentsAsOneBlock) {
  struct {
    int* values;
    int factor;
  } block{values, 7};
  std::size_t size = sizeof block;
  std::array<void*, 5> extra{HIP_LAUNCH_PARAM_BUFFER_POINTER, &block, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                             &size, HIP_LAUNCH_PARAM_END};
  OK(hipModuleLaunchKernel(scale, 1, 1, 1, 64, 1, 1, 0, nullptr, nullptr, extra.data()));
  OK(hipExtModuleLaunchKernel(scale, 64, 1, 1, 16, 1, 1, 0, nullptr, nullptr, extra.data(), nullptr,
                              nullptr, 0));
  EXPECT_EQ(value(63), (7 + 63) * 7 + 63);
}

TEST_F(Hip, ReachesModuleVariables) {
  void* address = nullptr;
  std::size_t size = 0;
  OK(hipModuleGetGlobal(&address, &size, module, "counter"));
  EXPECT_EQ(size, sizeof(int));
  OK(hipMemcpyDtoD(values, address, size));
  EXPECT_EQ(value(0), 41);
  EXPECT_EQ(hipFree(address), hipErrorInvalidValue);
  EXPECT_EQ(hipModuleGetGlobal(&address, &size, module, "missing"), hipErrorNotFound);
}

TEST_F(Hip, RefusesBadMemoryCalls) {
  std::array<int, 65> host{};
  void* address = nullptr;
  EXPECT_EQ(hipMemcpy(values, host.data(), sizeof host, hipMemcpyHostToDevice),
            hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpy(values, nullptr, 4, hipMemcpyHostToDevice), hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpy(values, host.data(), 4, static_cast<hipMemcpyKind>(7)),
            hipErrorInvalidMemcpyDirection);
  EXPECT_EQ(hipMemset(host.data(), 0, 4), hipErrorInvalidValue);
  EXPECT_EQ(hipMalloc(&address, SIZE_MAX), hipErrorOutOfMemory);
  EXPECT_EQ(hipHostUnregister(host.data()), hipErrorHostMemoryNotRegistered);
  OK(hipFree(nullptr));
  OK(hipFree(values));
  EXPECT_EQ(hipFree(values), hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpy(host.data(), values, 4, hipMemcpyDeviceToHost), hipErrorInvalidValue);
}

TEST_F(Hip, RefusesWhatRocmRefuses) {
  Ints host{};
  void* address = nullptr;
  std::size_t pitch = 0;
  unsigned flags = 0;
  int blocks = 0;
  EXPECT_EQ(hipSetDeviceFlags(hipDeviceScheduleSpin | hipDeviceScheduleYield),
            hipErrorInvalidValue);
  EXPECT_EQ(hipHostRegister(host.data(), sizeof host, 16), hipErrorInvalidValue);
  EXPECT_EQ(hipExtMallocWithFlags(&address, 16, hipMallocSignalMemory), hipErrorInvalidValue);
  EXPECT_EQ(hipMemAllocPitch(&address, &pitch, 8, 8, 3),
            by_release(hipSuccess, hipErrorInvalidValue));
  EXPECT_EQ(hipFreeAsync(nullptr, nullptr), hipErrorInvalidValue);
  EXPECT_EQ(hipMemPrefetchAsync(values, 0, 0, nullptr), hipErrorInvalidValue);
  EXPECT_EQ(hipMemAdvise(values, 0, hipMemAdviseSetReadMostly, 0), hipErrorInvalidValue);
  EXPECT_EQ(hipStreamAttachMemAsync(nullptr, values, 0, hipMemAttachSingle), hipErrorInvalidValue);
  EXPECT_EQ(hipStreamGetFlags(nullptr, &flags), hipErrorInvalidValue);
  EXPECT_EQ(hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, scale, 64, 0, 2),
            hipErrorInvalidValue);
}

TEST_F(Hip, CopiesByTheAddressesWhateverTheDirectionSays) {
  int one = 7;
  int other = 0;
  OK(hipMemcpy(values, &one, sizeof one, hipMemcpyDeviceToDevice));
  OK(hipMemcpy(&other, values, sizeof one, hipMemcpyDeviceToDevice));
  EXPECT_EQ(other, 7);
  EXPECT_EQ(hipMemcpy(&other, &one, sizeof one, hipMemcpyDeviceToDevice), hipErrorInvalidValue);
}

TEST_F(Hip, FindsADeviceByItsBus) {
  int number = 0;
  int bus = 0;
  OK(hipDeviceGetAttribute(&bus, hipDeviceAttributePciBusId, 1));
  OK(hipDeviceGetByPCIBusId(&number, ("0:" + std::to_string(bus) + ":0.0").c_str()));
  EXPECT_EQ(number, 1);
  EXPECT_EQ(hipDeviceGetByPCIBusId(&number, "0000:0A:00.0"), hipErrorInvalidValue);
  std::array<char, 12> too_short{};
  EXPECT_EQ(hipDeviceGetPCIBusId(too_short.data(), too_short.size(), 0),
            by_release(hipSuccess, hipErrorInvalidValue));
}

TEST_F(Hip, KeepsAnEventToItsDevice) {
  std::array<hipEvent_t, 2> events{};
  for (const int device : {1, 0}) {
    OK(hipSetDevice(device));
    OK(hipEventCreate(&events[device]));
    OK(hipEventRecord(events[device], nullptr));
  }
  float milliseconds = 0;
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, events[0], events[1]), hipErrorInvalidHandle);
  EXPECT_EQ(hipEventRecord(events[1], nullptr), hipErrorInvalidHandle);
}

TEST_F(Hip, CopiesAndFillsRectangles) {
  void* address = nullptr;
  std::size_t pitch = 0;
  OK(hipMallocPitch(&address, &pitch, 3, 2));
  OK(hipMemcpy2D(address, pitch, "abc-def", 4, 3, 2, hipMemcpyHostToDevice));
  OK(hipMemset2D(address, pitch, '*', 1, 2));
  std::string text = "......";
  OK(hipMemcpy2D(text.data(), 3, address, pitch, 3, 2, hipMemcpyDeviceToHost));
  EXPECT_EQ(text, "*bc*ef");
}

TEST_F(Hip, CopiesAndFillsBoxes) {
  hipPitchedPtr box{};
  OK(hipMalloc3D(&box, make_hipExtent(3, 2, 2)));
  OK(hipMemset3D(box, '.', make_hipExtent(3, 2, 2)));
  std::string source = "abcdefgh";
  hipMemcpy3DParms in{};
  in.srcPtr = make_hipPitchedPtr(source.data(), 2, 2, 2);
  in.srcPos = make_hipPos(0, 1, 0);
  in.dstPtr = box;
  in.dstPos = make_hipPos(1, 0, 0);
  in.extent = make_hipExtent(2, 1, 2);
  in.kind = hipMemcpyHostToDevice;
  OK(hipMemcpy3DAsync(&in, nullptr));

  std::string text(12, ' ');
  hipMemcpy3DParms out{};
  out.srcPtr = box;
  out.dstPtr = make_hipPitchedPtr(text.data(), 3, 3, 2);
  out.extent = make_hipExtent(3, 2, 2);
  out.kind = hipMemcpyDeviceToHost;
  OK(hipMemcpy3D(&out));
  EXPECT_EQ(text, ".cd....gh...");
  out.extent.depth = 3;
  EXPECT_EQ(hipMemcpy3D(&out), hipErrorInvalidValue);

  hip_Memcpy2D flat{};
  flat.srcMemoryType = hipMemoryTypeDevice;
  flat.srcDevice = box.ptr;
  flat.srcPitch = 2 * box.pitch;
  flat.srcXInBytes = 2;
  flat.dstMemoryType = hipMemoryTypeHost;
  flat.dstHost = text.data();
  flat.dstPitch = flat.WidthInBytes = 1;
  flat.Height = 2;
  OK(hipMemcpyParam2D(&flat));
  EXPECT_EQ(text.substr(0, 2), "dh");
}

TEST_F(Hip, CopiesPinnedMemoryInTheStreamsOrder) {
  int* pinned = nullptr;
  hipStream_t stream = nullptr;
  OK(hipHostMalloc(&pinned, sizeof(Ints)));
  OK(hipStreamCreate(&stream));
  std::promise<void> gate;
  hold(stream, gate);
  OK(hipMemcpyAsync(values, pinned, sizeof(int), hipMemcpyHostToDevice, stream));
  OK(launch(3, stream));
  OK(hipMemcpyAsync(pinned + 1, values, sizeof(int), hipMemcpyDeviceToHost, stream));
  pinned[0] = 14;
  gate.set_value();
  OK(hipStreamSynchronize(stream));
  EXPECT_EQ(pinned[1], 42);
}

TEST_F(Hip, HasTheFunctionsOfRelease6OnlyThere) {
  EXPECT_EQ(dlvsym(RTLD_DEFAULT, "hipGetDevicePropertiesR0600", "hip_6.0") != nullptr,
            release() == 6);
}

TEST_F(Hip, KnowsItsPointers) {
  hipPointerAttribute_t attributes{};
  OK(hipPointerGetAttributes(&attributes, values + 3));
#if HIP_VERSION_MAJOR >= 6
  EXPECT_EQ(attributes.type, hipMemoryTypeDevice);
#else
  EXPECT_EQ(attributes.memoryType, hipMemoryTypeDevice);
#endif
  EXPECT_EQ(attributes.devicePointer, values + 3);
  EXPECT_EQ(hipPointerGetAttributes(&attributes, &attributes),
            by_release(hipErrorInvalidValue, hipSuccess));

  void* start = nullptr;
  std::size_t size = 0;
  OK(hipMemGetAddressRange(&start, &size, values + 3));
  EXPECT_EQ(hipMemGetAddressRange(&start, &size, &size),
            by_release(hipErrorInvalidDevicePointer, hipErrorNotFound));
  EXPECT_EQ(start, values);
  EXPECT_EQ(size, sizeof(Ints));

  OK(hipMallocManaged(&values, sizeof(Ints)));
  OK(hipPointerGetAttributes(&attributes, values));
  EXPECT_EQ(attributes.isManaged, 1);
  values[5] = 2;
  OK(launch(10));
  OK(hipDeviceSynchronize());
  EXPECT_EQ(values[5], 25);
}

TEST_F(Hip, OrdersTheNullStreamWithBlockingStreamsOnly) {
  hipStream_t blocking = nullptr;
  hipStream_t independent = nullptr;
  OK(hipStreamCreate(&blocking));
  OK(hipStreamCreateWithFlags(&independent, hipStreamNonBlocking));
  // The values are still being set on the null stream, which the independent one does not wait for.
  OK(hipDeviceSynchronize());
  std::promise<void> gate;
  hold(blocking, gate);
  OK(launch(2, blocking));
  OK(launch(3));
  OK(launch(5, blocking));
  OK(launch(7, independent));
  OK(hipStreamSynchronize(independent));
  EXPECT_EQ(hipStreamQuery(nullptr), hipErrorNotReady);
  gate.set_value();
  EXPECT_EQ(value(0), 7 * 2 * 3 * 5);
  OK(launch(0, hipStreamPerThread));
  EXPECT_EQ(value(9), 9);

  OK(hipStreamDestroy(blocking));
  EXPECT_EQ(hipStreamSynchronize(blocking), hipErrorContextIsDestroyed);
  EXPECT_EQ(hipStreamDestroy(nullptr), hipErrorInvalidHandle);
}

TEST_F(Hip, TimesOnlyEventsThatCanBeTimed) {
  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
  hipEvent_t untimed = nullptr;
  float milliseconds = -1;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  OK(hipEventCreateWithFlags(&untimed, hipEventDisableTiming));
  OK(hipEventQuery(start));
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, start, stop), hipErrorInvalidHandle);

  std::promise<void> gate;
  OK(hipEventRecord(start));
  hold(nullptr, gate);
  OK(hipEventRecord(untimed));
  OK(hipEventRecord(stop));
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, start, stop), hipErrorNotReady);
  gate.set_value();
  OK(hipEventSynchronize(stop));
  OK(hipEventElapsedTime(&milliseconds, start, stop));
  EXPECT_GT(milliseconds, 0);
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, start, untimed), hipErrorInvalidHandle);
}

TEST_F(Hip, NamesWhatItDoesNotImplement) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(hipDestroyExternalMemory({}), hipErrorNotSupported);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("hipDestroyExternalMemory"),
            std::string::npos);
}

}  // namespace
