// The structs in which HIP's calls take a whole copy, fill or launch.
#pragma once

#include "runtime/hip_abi/abi.h"
#include "wavekiln/runtime.h"

namespace wavekiln::hip {

// hipExtent and hipPos. Along x they count bytes.
struct Size3 {
  std::size_t x = 0, y = 0, z = 0;
};

// hipPitchedPtr.
struct Pitched {
  void* start = nullptr;
  std::size_t pitch = 0;
  std::size_t width = 0;
  std::size_t height = 0;  // The rows of a slice.
};

struct CopyEnd {
  const void* array = nullptr;  // A texture's.
  Size3 position;
  Pitched memory;
};

// hipMemcpy3DParms.
struct Copy {
  CopyEnd from;
  CopyEnd to;
  Size3 extent;
  CopyKind kind = by_address;
};
static_assert(sizeof(Copy) == 160);

// hip_Memcpy2D.
struct DriverCopy2D {
  struct End {
    std::size_t x, y;
    int memory_type;
    void* host;
    void* device;
    const void* array;
    std::size_t pitch;
  } from, to;
  std::size_t width, height;
};

// HIP_MEMCPY3D, whose numbers have 32 bits in ROCm 5 and 64 in ROCm 6.
template <class Number>
struct DriverCopy3D {
  struct End {
    Number x, y, z, level;
    int memory_type;
    void* host;
    void* device;
    const void* array;
    Number pitch, height;
  } from, to;
  Number width, height, depth;
};

// hipMemsetParams.
struct Fill {
  void* to;
  unsigned element_size;
  std::size_t height;
  std::size_t pitch;
  unsigned value;
  std::size_t width;  // In elements.
};

// HIP_MEMSET_NODE_PARAMS, which ROCm 7 no longer has.
struct DriverFill {
  void* to;
  std::size_t pitch;
  unsigned value;
  unsigned element_size;
  std::size_t width;
  std::size_t height;
};

// hipMemLocation.
struct Location {
  static constexpr int on_a_device = 1;

  int type;
  int device;
};

// hipMemAccessDesc.
struct Grant {
  Location location;
  unsigned access;
};

// The allocation type that pools and virtual memory have, and the handle that can be exported.
inline constexpr int pinned_allocation = 1;
inline constexpr int descriptor_handle = 1;

// hipMemPoolProps.
struct PoolProperties {
  int type = pinned_allocation;
  int handle_types = 0;
  Location location{};
  void* security = nullptr;
  std::size_t most_bytes = 0;  // Or no limit.
  std::array<char, 56> reserved{};
};

// hipMemAllocNodeParams.
struct AllocationParameters {
  PoolProperties pool;
  const Grant* grants;
  std::size_t grant_count;
  std::size_t size;
  void* address;
};

// hipStreamBatchMemOpParams.
struct ValueOperation {
  // NOLINTNEXTLINE(performance-enum-size)
  enum Kind : int { wait_32 = 1, write_32, flush, wait_64, write_64, barrier };
  enum Test : unsigned {
    at_least,
    equal,
    any_bit_set,
    any_bit_clear
  };  // NOLINT(performance-enum-size)

  Kind kind;
  void* address;
  std::uint64_t value;
  Test test;
  std::array<std::uint64_t, 2> unused{};
};
static_assert(sizeof(ValueOperation) == 48);

// hipBatchMemOpNodeParams.
struct ValueBatch {
  void* context;
  unsigned count;
  const ValueOperation* operations;
  unsigned flags;
};

// hipAccessPolicyWindow.
struct CacheWindow {
  void* start;
  int on_hit;
  float hit_ratio;
  int on_miss;
  std::size_t size;
};

// hipHostNodeParams.
struct HostCall {
  HostFunction function;
  void* user_data;
};

// hipKernelNodeParams.
struct KernelParameters {
  Dim3 block;
  void** extra;
  const void* function;
  Dim3 grid;
  void** pointers;
  unsigned shared_bytes;
};

// hipFuncAttributes.
struct FunctionAttributes {
  int binary_version;
  int cache_mode;
  std::size_t constant_bytes;
  std::size_t local_bytes;
  int max_dynamic_shared_bytes;
  int max_threads_per_block;
  int registers;
  int preferred_shared_carveout;
  int ptx_version;
  std::size_t shared_bytes;
};

}  // namespace wavekiln::hip
