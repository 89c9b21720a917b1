// What a program's own kernels ask of the runtime. Device 0 is a gfx906 and device 1 a gfx942.
#include <hip/hip_runtime.h>
// It needs the runtime's header first.
#include <hip/hip_cooperative_groups.h>
#include <sys/mman.h>

#include <cassert>

#include "hip/common.h"

__device__ int counter = 10;
__constant__ int factors[4];
__managed__ int shared_total = 7;

extern "C" void* __hipRegisterFatBinary(const void*);
extern "C" void __hipRegisterFunction(void*, const void*, const char*, const char*);
extern "C" void __hipUnregisterFatBinary(void*);
extern "C" hipError_t hipMemset_spt(void*, int, size_t);

namespace {

using Kernels = WithValues;
using Devices = WithValues;

__global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }

__global__ void use_variables() { shared_total += (counter += factors[2]); }

TEST_F(Kernels, ReachDeviceConstantAndManagedVariables) {
  const int five = 5;
  OK(hipMemcpyToSymbolAsync(factors, &five, sizeof five, 2 * sizeof five, hipMemcpyHostToDevice,
                            stream));
  EXPECT_EQ(shared_total, 7);
  shared_total = 100;
  use_variables<<<1, 1, 0, stream>>>();
  OK(hipMemcpyFromSymbol(values, counter, sizeof(int)));
  EXPECT_EQ(values[0], 15);
  EXPECT_EQ(shared_total, 115);
  size_t size = 0;
  OK(hipGetSymbolSize(&size, factors));
  EXPECT_EQ(size, 4 * sizeof(int));
  EXPECT_EQ(hipMemcpyToSymbol(factors, values, 17), hipErrorInvalidValue);

  // Each device has its own copy of one kind, and shares the other.
  OK(hipSetDevice(1));
  use_variables<<<1, 1>>>();
  OK(hipDeviceSynchronize());
  EXPECT_EQ(shared_total, 125);
}

TEST_F(Kernels, ABundleIsNotReadUntilItIsUsed) {
  constexpr size_t gibibyte = size_t{1} << 30;
  void* unreadable = mmap(nullptr, gibibyte, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const struct {
    unsigned magic, version;
    void* bundle;
  } wrapper{0x48495046, 1, unreadable};
  void* binary = __hipRegisterFatBinary(&wrapper);
  __hipRegisterFunction(binary, &wrapper, "unused", "unused");
  add<<<1, 1>>>(values, 3);
  OK(hipDeviceSynchronize());
  EXPECT_EQ(values[0], 3);
  EXPECT_EQ(hipLaunchKernel(&wrapper, 1, 1, nullptr), hipErrorInvalidImage);
  __hipUnregisterFatBinary(binary);
  munmap(unreadable, gibibyte);
}

__global__ __launch_bounds__(256) void with_lds(int* values) {
  __shared__ volatile int words[5000];
  words[values[0]] = 1;
  values[1] = words[values[2]];
}

__global__ void with_100_registers() { asm volatile("" ::: "v99"); }

TEST_F(Kernels, HaveAttributesAndOccupancy) {
  hipFuncAttributes attributes{};
  OK(hipFuncGetAttributes(&attributes, reinterpret_cast<const void*>(with_lds)));
  EXPECT_EQ(attributes.sharedSizeBytes, 20000U);
  EXPECT_EQ(attributes.maxThreadsPerBlock, 256);
  EXPECT_EQ(attributes.maxDynamicSharedSizeBytes, 65536 - 20000);

  int blocks = 0;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 65, 0));
  EXPECT_EQ(blocks, 4 * 8 / 2);
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, with_lds, 64, 2000));
  EXPECT_EQ(blocks, 65536 / 22000);
  int block_size = 0;
  OK(hipOccupancyMaxPotentialBlockSize(&blocks, &block_size, with_lds));
  EXPECT_EQ(block_size, 1024);  // ROCm passes over the launch bounds.
}

// Each block writes its own word, and then reads those of all the others.
__global__ void exchange(int* words, int* sums) {
  const auto grid = cooperative_groups::this_grid();
  for (int round = 1; round <= 3; ++round) {
    if (threadIdx.x == 0) words[blockIdx.x] = round;
    grid.sync();
    for (unsigned block = 0; threadIdx.x == 0 && block < gridDim.x; ++block)
      atomicAdd(sums, words[block]);
    grid.sync();
  }
}

TEST_F(Kernels, CooperateAcrossTheGrid) {
  int* sum = values + 63;
  void* arguments[] = {static_cast<void*>(&values), static_cast<void*>(&sum)};
  for (const int device : {0, 1}) {
    OK(hipSetDevice(device));
    *sum = 0;
    OK(hipLaunchCooperativeKernel(exchange, 60, 128, arguments, 0, nullptr));
    OK(hipDeviceSynchronize());
    EXPECT_EQ(*sum, 60 * 60 * (1 + 2 + 3));
  }
  EXPECT_EQ(hipLaunchCooperativeKernel(exchange, 100'000, 128, arguments, 0, nullptr),
            hipErrorCooperativeLaunchTooLarge);
}

__global__ void greet(int* lengths) {
  lengths[threadIdx.x] = printf("lane %u of %s\n", +threadIdx.x, "three");
}
__global__ void chatter() { printf("%4u\n", blockIdx.x * blockDim.x + threadIdx.x); }

TEST_F(Kernels, Print) {
  testing::internal::CaptureStdout();
  greet<<<1, 3>>>(values);
  OK(hipDeviceSynchronize());
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "lane 0 of three\nlane 1 of three\nlane 2 of three\n");
  EXPECT_EQ(values[2], 16);

  testing::internal::CaptureStdout();
  chatter<<<20, 256>>>();
  OK(hipDeviceSynchronize());
  const std::string lines = testing::internal::GetCapturedStdout();
  EXPECT_EQ(lines.size(), 20U * 256 * 5);
  EXPECT_NE(lines.find("5119\n"), std::string::npos);
}

__global__ void insist(int value) { assert(value > 0); }

TEST_F(Kernels, Assert) {
  insist<<<1, 1>>>(1);
  OK(hipDeviceSynchronize());
  testing::internal::CaptureStderr();
  insist<<<1, 1>>>(0);
  EXPECT_EQ(hipDeviceSynchronize(), hipErrorLaunchFailure);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("assertion `value > 0' failed"),
            std::string::npos);
}

// Sizes from a few bytes, which share slabs, to some that get pages of their own.
__global__ void allocate(int** blocks) {
  const int own = threadIdx.x;
  const int count = 1 + own * own;
  blocks[own] = static_cast<int*>(malloc(count * sizeof(int)));
  for (int index = 0; index < count; ++index) blocks[own][index] = own;
}

__global__ void sum_and_free(int** blocks, int* sums) {
  const int own = threadIdx.x;
  for (int index = 0; index < 1 + own * own; ++index) sums[own] += blocks[own][index];
  free(blocks[own]);
}

TEST_F(Kernels, AllocateMemoryThatOutlivesThem) {
  int** blocks = nullptr;
  OK(hipMalloc(&blocks, 64 * sizeof(int*)));
  allocate<<<1, 64>>>(blocks);
  sum_and_free<<<1, 64>>>(blocks, values);
  OK(hipDeviceSynchronize());
  for (int own = 0; own < 64; ++own) EXPECT_EQ(values[own], own * (1 + own * own));
}

TEST_F(Kernels, RunOnTheThreadsOwnStreamWhenAskedTo) {
  std::promise<void> gate;
  hipStream_t other = nullptr;
  OK(hipStreamCreate(&other));
  hold(other, gate);
  // The null stream would wait for the held one.
  OK(hipMemset_spt(values, 1, 4));
  EXPECT_EQ(values[0], 0x01010101);
  gate.set_value();
  OK(hipStreamSynchronize(other));
}

TEST_F(Kernels, UseMemoryFromAStream) {
  int* temporary = nullptr;
  OK(hipMallocAsync(&temporary, sizeof(int), stream));
  OK(hipMemsetD32Async(temporary, 40, 1, stream));
  add<<<1, 1, 0, stream>>>(temporary, 2);
  OK(hipMemcpyAsync(values, temporary, sizeof(int), hipMemcpyDefault, stream));
  OK(hipFreeAsync(temporary, stream));
  OK(hipStreamSynchronize(stream));
  EXPECT_EQ(values[0], 42);
}

TEST_F(Devices, EachRunsItsOwnCodeAndCountsItsOwnRegisters) {
  int blocks = 0;
  for (const int device : {0, 1}) {
    OK(hipSetDevice(device));
    add<<<1, 1>>>(values, device + 1);
    OK(hipDeviceSynchronize());
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, with_100_registers, 64, 0));
    EXPECT_EQ(blocks, device == 0 ? 4 * (256 / 100) : 4 * (512 / 104));
  }
  EXPECT_EQ(values[0], 3);
  int current = -1;
  OK(std::async(std::launch::async, hipGetDevice, &current).get());
  EXPECT_EQ(current, 0);
}

TEST_F(Devices, ReachEachOthersMemoryOnlyAsPeers) {
  int* first = nullptr;
  int* second = nullptr;
  OK(hipMalloc(&first, sizeof(int)));
  OK(hipSetDevice(1));
  OK(hipMalloc(&second, sizeof(int)));
  OK(hipMemsetD32(first, 40, 1));
  add<<<1, 1>>>(first, 2);
  EXPECT_EQ(hipDeviceSynchronize(), hipErrorIllegalAddress);

  OK(hipDeviceEnablePeerAccess(0, 0));
  EXPECT_EQ(hipDeviceEnablePeerAccess(0, 0), hipErrorPeerAccessAlreadyEnabled);
  add<<<1, 1>>>(first, 2);
  OK(hipMemcpyPeer(second, 1, first, 0, sizeof(int)));
  OK(hipMemcpyDtoH(values, second, sizeof(int)));
  EXPECT_EQ(values[0], 42);

  OK(hipDeviceDisablePeerAccess(0));
  add<<<1, 1>>>(first, 2);
  EXPECT_EQ(hipDeviceSynchronize(), hipErrorIllegalAddress);
}

TEST_F(Devices, WaitForEachOthersEvents) {
  hipEvent_t filled = nullptr;
  std::promise<void> gate;
  OK(hipEventCreate(&filled));
  hold(stream, gate);
  OK(hipMemsetD32Async(values, 40, 1, stream));
  OK(hipEventRecord(filled, stream));
  OK(hipSetDevice(1));
  OK(hipStreamWaitEvent(nullptr, filled, 0));
  add<<<1, 1>>>(values, 2);
  EXPECT_EQ(hipStreamQuery(nullptr), hipErrorNotReady);
  gate.set_value();
  OK(hipDeviceSynchronize());
  EXPECT_EQ(values[0], 42);
}

}  // namespace
