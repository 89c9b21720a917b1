// What came with ROCm 6, and the rules in which it differs from CUDA's manual. The expected values
// are those of AMD's library 6.4.3, and for release 7 those of AMD's list of its changes.
#include <hip/hip_runtime.h>
// These need the runtime's header first.
#include <hip/hip_bf16.h>
#include <hip/hip_ext.h>
#include <hip/hip_fp8.h>

#include <array>
#include <cstring>

#include "hip/common.h"

__device__ int knob;

namespace {

__global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }

struct Current : WithValues {
  // The statuses of a call during a capture, and of the capture's end.
  template <class Call>
  std::pair<hipError_t, hipError_t> while_capturing(hipStreamCaptureMode mode, Call call) {
    EXPECT_EQ(hipStreamBeginCapture(stream, mode), hipSuccess);
    const hipError_t status = call();
    return {status, hipStreamEndCapture(stream, &graph)};
  }

  void run_graph() {
    hipGraphExec_t executable = nullptr;
    OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    OK(hipGraphLaunch(executable, stream));
    OK(hipStreamSynchronize(stream));
    OK(hipGraphExecDestroy(executable));
  }

  hipGraph_t graph = nullptr;
};

__global__ void use_small_floats(int* values) {
  const float given = static_cast<float>(values[0]);
  values[1] = static_cast<int>(__bfloat162float(__float2bfloat16(given)));
  values[2] = static_cast<int>(static_cast<float>(__hip_fp8_e4m3_fnuz(given / 8)));
}

TEST_F(Current, HeadersHaveSmallFloats) {
  values[0] = 259;
  use_small_floats<<<1, 1>>>(values);
  OK(hipDeviceSynchronize());
  EXPECT_EQ(values[1], 260);  // With 8 bits of precision, a tie goes to the even one.
  EXPECT_EQ(values[2], 32);
}

TEST_F(Current, DeviceHasRocmsLimits) {
  hipDeviceProp_t device;
  OK(hipGetDeviceProperties(&device, 1));
  EXPECT_STREQ(device.gcnArchName, "gfx942:sramecc+:xnack-");
  EXPECT_EQ(device.maxGridSize[1], 65536);
  EXPECT_GT(device.l2CacheSize, 0);
  EXPECT_EQ(device.maxBlocksPerMultiProcessor, 2048 / 1024);
  int value = -1;
  for (const auto attribute :
       {hipDeviceAttributeAccessPolicyMaxWindowSize, hipDeviceAttributeReservedSharedMemPerBlock}) {
    OK(hipDeviceGetAttribute(&value, attribute, 0));
    EXPECT_EQ(value, 0);
  }
  size_t stack = 0;
  OK(hipDeviceGetLimit(&stack, hipLimitStackSize));
  EXPECT_EQ(stack, 1024U);
}

TEST_F(Current, LastErrorSticksFromRelease7) {
  EXPECT_EQ(hipMalloc(nullptr, 4), hipErrorInvalidValue);
  OK(hipDeviceSynchronize());
  EXPECT_EQ(hipGetLastError(), release() < 7 ? hipSuccess : hipErrorInvalidValue);
}

TEST_F(Current, CaptureForbidsWaitsForOtherStreams) {
  hipStream_t other = nullptr;
  OK(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
  const std::pair spoilt{hipErrorStreamCaptureUnsupported, hipErrorStreamCaptureInvalidated};
  EXPECT_EQ(while_capturing(hipStreamCaptureModeGlobal, [&] { return hipStreamQuery(other); }),
            spoilt);
  EXPECT_EQ(while_capturing(hipStreamCaptureModeRelaxed, hipDeviceSynchronize), spoilt);
}

TEST_F(Current, CaptureAllowsWhatCudaForbids) {
  hipEvent_t earlier = nullptr;
  OK(hipEventCreate(&earlier));
  OK(hipEventRecord(earlier, nullptr));
  OK(hipDeviceSynchronize());
  const std::pair fine{hipSuccess, hipSuccess};
  EXPECT_EQ(while_capturing(hipStreamCaptureModeGlobal,
                            [&] { return hipStreamWaitEvent(stream, earlier, 0); }),
            fine);
  EXPECT_EQ(while_capturing(hipStreamCaptureModeGlobal,
                            [&] { return hipMemsetAsync(values, 0, 4, nullptr); }),
            fine);
}

TEST_F(Current, CapturedLaunchRecordsItsEvents) {
  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  while_capturing(hipStreamCaptureModeGlobal, [&] {
    hipExtLaunchKernelGGL(add, 1, 1, 0, stream, start, stop, 0, values, 1);
    return hipSuccess;
  });
  run_graph();
  float milliseconds = -1;
  OK(hipEventElapsedTime(&milliseconds, start, stop));
  EXPECT_GE(milliseconds, 0);
}

TEST_F(Current, PointerAttributesHaveRocmsSizes) {
  const auto bytes_stored = [&](hipPointer_attribute attribute) {
    alignas(8) std::array<char, 17> room{};
    std::memset(room.data(), 'x', 16);
    EXPECT_EQ(hipPointerGetAttribute(room.data(), attribute, values), hipSuccess);
    return std::string_view(room.data(), 16).find_last_not_of('x') + 1;
  };
  EXPECT_EQ(bytes_stored(HIP_POINTER_ATTRIBUTE_IS_MANAGED), 1U);
  EXPECT_EQ(bytes_stored(HIP_POINTER_ATTRIBUTE_RANGE_SIZE), 4U);
}

TEST_F(Current, RefusesTheWrongKindOfHandleOrCopy) {
  hipFunction_t function = nullptr;
  OK(hipGetFuncBySymbol(&function, reinterpret_cast<const void*>(add)));
  hipFuncAttributes attributes{};
  EXPECT_NE(hipFuncGetAttributes(&attributes, function), hipSuccess);
  int amount = 0;
  std::array<void*, 2> arguments{static_cast<void*>(&values), &amount};
  EXPECT_EQ(
      hipModuleLaunchKernel(function, 1, 70000, 1, 1, 1, 1, 0, nullptr, arguments.data(), nullptr),
      hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpyToSymbol(knob, &amount, 4, 0, hipMemcpyDefault),
            hipErrorInvalidMemcpyDirection);
}

TEST_F(Current, ResetKeepsEventsAndModules) {
  hipEvent_t event = nullptr;
  hipModule_t module = nullptr;
  OK(hipEventCreate(&event));
  OK(hipModuleLoad(&module, "kernels.hsaco"));
  OK(hipDeviceReset());
  OK(hipEventDestroy(event));
  OK(hipModuleUnload(module));
}

TEST_F(Current, HostMemoryIsNotTheDevices) {
  size_t before = 0;
  size_t after = 0;
  int* pinned = nullptr;
  OK(hipMemGetInfo(&before, nullptr));
  OK(hipHostMalloc(&pinned, 16 << 20));
  OK(hipMemGetInfo(&after, nullptr));
  EXPECT_EQ(after, before);

  // A copy within the host has ended when its call returns.
  pinned[0] = 42;
  OK(hipMemcpyAsync(pinned + 1, pinned, sizeof(int), hipMemcpyHostToHost, stream));
  EXPECT_EQ(pinned[1], 42);
}

TEST_F(Current, FillsAndCopiesOnTheDeviceDoNotWait) {
  int* device = nullptr;
  OK(hipMalloc(&device, 8));
  std::promise<void> gate;
  hold(nullptr, gate);
  OK(hipMemset(device, 1, 8));
  OK(hipMemcpy(device + 1, device, 4, hipMemcpyDeviceToDevice));
  gate.set_value();
  OK(hipMemcpy(values, device + 1, 4, hipMemcpyDefault));
  EXPECT_EQ(values[0], 0x01010101);
}

TEST_F(Current, RowsWithNoPitchArePacked) {
  char* device = nullptr;
  OK(hipMalloc(&device, 6));
  hip_Memcpy2D copy{};
  copy.srcMemoryType = hipMemoryTypeHost;
  copy.srcHost = "abc-def";
  copy.srcPitch = 4;
  copy.dstMemoryType = hipMemoryTypeDevice;
  copy.dstDevice = device;
  copy.WidthInBytes = 3;
  copy.Height = 2;
  OK(hipMemcpyParam2D(&copy));
  OK(hipMemcpyDtoH(values, device, 6));
  EXPECT_STREQ(reinterpret_cast<char*>(values), "abcdef");
}

TEST_F(Current, PoolKeepsFreedMemoryUpToItsThreshold) {
  hipMemPoolProps properties{};
  properties.allocType = hipMemAllocationTypePinned;
  properties.location.type = hipMemLocationTypeDevice;
  hipMemPool_t pool = nullptr;
  OK(hipMemPoolCreate(&pool, &properties));
  const auto bytes = [&](hipMemPoolAttr attribute) {
    uint64_t value = 0;
    EXPECT_EQ(hipMemPoolGetAttribute(pool, attribute, &value), hipSuccess);
    return value;
  };
  uint64_t threshold = UINT64_MAX;
  OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &threshold));
  void* first = nullptr;
  void* second = nullptr;
  OK(hipMallocFromPoolAsync(&first, 1 << 20, pool, stream));
  OK(hipFreeAsync(first, stream));
  OK(hipMallocFromPoolAsync(&second, 1 << 20, pool, stream));
  EXPECT_EQ(second, first);
  EXPECT_EQ(bytes(hipMemPoolAttrUsedMemCurrent), 1U << 20);
  OK(hipFreeAsync(second, stream));
  OK(hipStreamSynchronize(stream));
  EXPECT_EQ(bytes(hipMemPoolAttrReservedMemCurrent), 1U << 20);
  OK(hipMemPoolTrimTo(pool, 0));
  EXPECT_EQ(bytes(hipMemPoolAttrReservedMemCurrent), 0U);
  OK(hipMemPoolDestroy(pool));
}

TEST_F(Current, VirtualMemoryShowsOneBlockTwice) {
  hipMemAllocationProp properties{};
  properties.type = hipMemAllocationTypePinned;
  properties.location.type = hipMemLocationTypeDevice;
  size_t size = 0;
  OK(hipMemGetAllocationGranularity(&size, &properties, hipMemAllocationGranularityMinimum));
  hipMemGenericAllocationHandle_t block = nullptr;
  OK(hipMemCreate(&block, size, &properties, 0));
  const hipMemAccessDesc access{properties.location, hipMemAccessFlagsProtReadWrite};
  std::array<void*, 2> views{};
  for (void*& view : views) {
    OK(hipMemAddressReserve(&view, size, 0, nullptr, 0));
    OK(hipMemMap(view, size, 0, block, 0));
    OK(hipMemSetAccess(view, size, &access, 1));
  }
  OK(hipMemsetD32(views[0], 40, 1));
  add<<<1, 1>>>(static_cast<int*>(views[1]), 2);
  OK(hipMemcpyDtoH(values, views[0], sizeof(int)));
  EXPECT_EQ(values[0], 42);
  for (void* view : views) {
    OK(hipMemUnmap(view, size));
    OK(hipMemAddressFree(view, size));
  }
  OK(hipMemRelease(block));
}

TEST_F(Current, GraphTakesNodesOfAnyKindAndOwnsMemory) {
  OK(hipGraphCreate(&graph, 0));
  std::array<hipGraphNode_t, 4> nodes{};
  hipGraphNodeParams it{};
  it.type = hipGraphNodeTypeMemAlloc;
  it.alloc.poolProps.allocType = hipMemAllocationTypePinned;
  it.alloc.poolProps.location.type = hipMemLocationTypeDevice;
  it.alloc.bytesize = 4096;
  OK(hipGraphAddNode(nodes.data(), graph, nullptr, 0, &it));
  void* memory = it.alloc.dptr;
  it.type = hipGraphNodeTypeMemset;
  it.memset = {memory, 4, 1, 0, 42, 1};
  OK(hipGraphAddNode(&nodes[1], graph, nodes.data(), 1, &it));
  OK(hipGraphAddMemcpyNode1D(&nodes[2], graph, &nodes[1], 1, values, memory, 4, hipMemcpyDefault));
  it.type = hipGraphNodeTypeMemFree;
  it.free.dptr = memory;
  OK(hipGraphAddNode(&nodes[3], graph, &nodes[2], 1, &it));
  run_graph();
  EXPECT_EQ(values[0], 42);
  OK(hipGraphDestroy(graph));
}

TEST_F(Current, GraphHasCopiedToOrdinaryMemoryWhenItsLaunchReturns) {
  int* device = nullptr;
  int seen = 0;
  OK(hipMalloc(&device, 4));
  while_capturing(hipStreamCaptureModeGlobal, [&] {
    EXPECT_EQ(hipMemsetD32Async(device, 42, 1, stream), hipSuccess);
    return hipMemcpyAsync(&seen, device, 4, hipMemcpyDeviceToHost, stream);
  });
  hipGraphExec_t executable = nullptr;
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphLaunch(executable, stream));
  EXPECT_EQ(seen, 42);
}

TEST_F(Current, StreamIsIdleOnceItsLastEventIsReached) {
  hipEvent_t event = nullptr;
  OK(hipEventCreate(&event));
  for (int round = 0; round < 2000; ++round) {
    add<<<1, 1, 0, stream>>>(values, 1);
    OK(hipEventRecord(event, stream));
    OK(hipEventSynchronize(event));
    OK(hipStreamQuery(stream));
  }
}

TEST_F(Current, UserObjectLivesAsLongAsItsGraph) {
  hipUserObject_t object = nullptr;
  const auto count = [](void* deaths) { ++*static_cast<int*>(deaths); };
  OK(hipUserObjectCreate(&object, values, count, 1, hipUserObjectNoDestructorSync));
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphRetainUserObject(graph, object, 1, hipGraphUserObjectMove));
  EXPECT_EQ(values[0], 0);
  OK(hipGraphDestroy(graph));
  EXPECT_EQ(values[0], 1);
}

TEST_F(Current, KernelNodeKeepsItsAttributes) {
  while_capturing(hipStreamCaptureModeGlobal, [&] {
    add<<<1, 1, 0, stream>>>(values, 1);
    return hipSuccess;
  });
  hipGraphNode_t node = nullptr;
  size_t count = 1;
  OK(hipGraphGetNodes(graph, &node, &count));
  hipKernelNodeAttrValue value{};
  value.cooperative = 1;
  OK(hipGraphKernelNodeSetAttribute(node, hipLaunchAttributeCooperative, &value));
  value.cooperative = 0;
  OK(hipGraphKernelNodeGetAttribute(node, hipLaunchAttributeCooperative, &value));
  EXPECT_EQ(value.cooperative, 1);
}

TEST_F(Current, StreamWaitsForAWordOfMemory) {
  int* word = nullptr;
  OK(hipHostMalloc(&word, sizeof(int)));
  *word = 0;
  OK(hipStreamWaitValue32(stream, word, 7, hipStreamWaitValueEq));
  add<<<1, 1, 0, stream>>>(values, 42);
  EXPECT_EQ(hipStreamQuery(stream), hipErrorNotReady);
  __atomic_store_n(word, 7, __ATOMIC_SEQ_CST);
  OK(hipStreamSynchronize(stream));
  EXPECT_EQ(values[0], 42);
}

}  // namespace
