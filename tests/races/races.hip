// Each case is right with the argument 0, and has one race with 1. A comment names each access that
// a report has to point at.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <functional>
#include <map>
#include <string>

namespace {

constexpr int items = 256;

void check(hipError_t status) {
  if (status != hipSuccess) std::abort();
}

template <class T = int>
class Buffer {
 public:
  explicit Buffer(size_t count = size_t{4} * items) {
    check(hipMalloc(&data_, count * sizeof(T)));
    check(hipMemset(data_, 0, count * sizeof(T)));
    check(hipDeviceSynchronize());
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { check(hipFree(data_)); }

  [[nodiscard]] T* get() const { return data_; }

 private:
  T* data_ = nullptr;
};

hipStream_t new_stream() {
  hipStream_t stream = nullptr;
  check(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

__device__ int peek(int* flag) {
  return __hip_atomic_load(flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
__device__ void poke(int* flag, int value) {
  __hip_atomic_store(flag, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
__device__ void release() { __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent"); }
__device__ void acquire() { __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent"); }
__device__ void keep_order() { __asm__ volatile("" ::: "memory"); }

__device__ void meet(int* count, int round) {
  __syncthreads();
  if (threadIdx.x == 0) {
    release();
    atomicAdd(count, 1);
    while (peek(count) < round * static_cast<int>(gridDim.x)) continue;
    acquire();
  }
  __syncthreads();
}

}  // namespace

__device__ int variable;

__global__ void exchange(int* data, int* out, bool is_faulty) {
  data[threadIdx.x] = static_cast<int>(threadIdx.x) + 1;  // exchange_write
  if (!is_faulty) __syncthreads();
  out[threadIdx.x] = data[items - 1 - threadIdx.x];  // exchange_read
}

__global__ void shift(int* data, bool is_faulty) {
  const int next = data[threadIdx.x + 1];  // shift_read
  if (!is_faulty) __syncthreads();
  data[threadIdx.x] = next + 1;  // shift_write
}

__global__ void tiles(char* out, unsigned stride) {
  out[blockIdx.x * stride + threadIdx.x] = static_cast<char>(blockIdx.x + 1);  // tiles
}

__global__ void vote(int* flag, int* out, bool is_faulty) {
  *flag = is_faulty ? static_cast<int>(blockIdx.x) + 1 : 1;  // vote
  keep_order();
  if (!is_faulty) out[blockIdx.x * items + threadIdx.x] = flag[threadIdx.x / items];
}

__global__ void count(bool is_faulty) {
  if (is_faulty) {
    variable += 1;  // count
  } else {
    atomicAdd(&variable, 1);
  }
}

__global__ void clear_and_add(int* sum, bool is_faulty) {
  if (is_faulty && blockIdx.x == 0 && threadIdx.x == 0) *sum = 7;  // clear
  keep_order();
  __hip_atomic_fetch_add(sum, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);  // add
}

template <bool Releases, bool Acquires>
__global__ void message(int* data, int* flag, int* out) {
  if (blockIdx.x == 1) {
    data[threadIdx.x] = 5;  // send
    if (Releases) release();
    keep_order();
    poke(flag, 1);
  } else {
    while (peek(flag) == 0) continue;
    if (Acquires) acquire();
    keep_order();
    out[threadIdx.x] = data[threadIdx.x];  // receive
  }
}

// Each workgroup takes its neighbour's number, twice.
__global__ void rounds(int* data, int* arrived, bool is_faulty) {
  int* own = &data[blockIdx.x * items + threadIdx.x];
  const int* next = &data[(blockIdx.x + 1) % gridDim.x * items + threadIdx.x];
  *own = static_cast<int>(blockIdx.x);
  meet(arrived, 1);
  const int taken = *next;  // round_read
  if (!is_faulty) meet(arrived, 2);
  keep_order();
  *own = taken + items;  // round_write
}

__global__ void cooperate(int* data, int* out) {
  const unsigned own = blockIdx.x * blockDim.x + threadIdx.x;
  for (int round = 1; round <= 2; ++round) {
    data[own] = round;
    __ockl_grid_sync();  // It is what grid.sync() calls.
    out[own] += data[gridDim.x * blockDim.x - 1 - own];
    __ockl_grid_sync();
  }
}

__global__ void locked(int* lock, int* total, bool is_faulty) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  if (!is_faulty) acquire();
  keep_order();
  total[threadIdx.x] += 1;  // locked
  release();
  poke(lock, 0);
}

__global__ void last_block(int* parts, unsigned* done, int* out) {
  __shared__ bool is_last;
  parts[blockIdx.x * items + threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  for (unsigned part = 0; part < gridDim.x; ++part)
    out[threadIdx.x] += parts[part * items + threadIdx.x];
  if (threadIdx.x == 0) *done = 0;
}

__global__ void multiply(int* product) {
  for (int old = *product, seen = 0; (seen = atomicCAS(product, old, 3 * old + 1)) != old;)
    old = seen;
}

__global__ void produce(int* data, int value) {
  data[threadIdx.x] = value;  // produce
}
__global__ void consume(const int* data, int* out) {
  out[threadIdx.x] = data[threadIdx.x];  // consume
}

namespace {

void two_streams(bool is_faulty, bool by_host) {
  const Buffer data, out;
  hipStream_t first = new_stream(), second = new_stream();
  hipEvent_t event = nullptr;
  check(hipEventCreate(&event));
  produce<<<1, items, 0, first>>>(data.get(), 1);
  check(hipEventRecord(event, first));
  if (!is_faulty)
    check(by_host ? hipEventSynchronize(event) : hipStreamWaitEvent(second, event, 0));
  consume<<<1, items, 0, second>>>(data.get(), out.get());
}

void fill_and_launch(bool is_faulty) {
  const Buffer data, out;
  hipStream_t first = new_stream(), second = new_stream();
  check(hipMemsetAsync(data.get() + (is_faulty ? 255 : 256), 1, 4, first));  // fill
  consume<<<1, items, 0, second>>>(data.get(), out.get());
}

void launch_and_copy(bool is_faulty) {
  const Buffer data, out;
  hipStream_t first = new_stream(), second = is_faulty ? new_stream() : first;
  produce<<<1, items, 0, first>>>(data.get(), 1);
  check(hipMemcpyAsync(out.get(), data.get(), 64, hipMemcpyDeviceToDevice, second));  // early_copy
}

void two_copies(bool is_faulty) {
  const Buffer a, b, c;
  hipStream_t first = new_stream(), second = new_stream();
  check(hipMemcpyAsync(b.get(), a.get(), 64, hipMemcpyDeviceToDevice, first));
  while (!is_faulty && hipStreamQuery(first) != hipSuccess) continue;
  check(hipMemcpyAsync(c.get(), b.get(), 64, hipMemcpyDeviceToDevice, second));
}

void early_read(bool is_faulty) {
  const Buffer data;
  hipStream_t stream = new_stream();
  int* pinned = nullptr;
  check(hipHostMalloc(&pinned, 2 * sizeof(int)));
  produce<<<1, items, 0, stream>>>(data.get(), 9);
  check(hipMemcpyAsync(pinned, data.get(), 8, hipMemcpyDeviceToHost, stream));  // download
  if (!is_faulty) check(hipStreamSynchronize(stream));
  const int value = pinned[1];  // early_read
  if (!is_faulty && value != 9) std::abort();
  __asm__ volatile("" ::"r"(value));
  check(hipHostFree(pinned));
}

// The host may use what the copy leaves of a page.
void beside_copy() {
  const Buffer data;
  hipStream_t stream = new_stream();
  int* pinned = nullptr;
  check(hipHostMalloc(&pinned, 2 * sizeof(int)));
  check(hipMemcpyAsync(pinned, data.get(), 4, hipMemcpyDeviceToHost, stream));
  pinned[1] = 1;
  check(hipHostFree(pinned));
}

void direct(bool is_faulty) {
  int* data = nullptr;
  check(is_faulty ? hipMalloc(&data, 64) : hipMallocManaged(&data, 64));
  data[3] = 1;  // direct
  check(hipFree(data));
}

}  // namespace

__global__ void send(int* data, int* flag) {
  *data = 5;
  release();
  poke(flag, 1);
}
__global__ void receive(const int* data, int* flag, int* out) {
  while (peek(flag) == 0) continue;
  acquire();
  out[threadIdx.x] = data[threadIdx.x];
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const bool bad = argv[2][0] == '1';
  const Buffer first, second, third;
  int *a = first.get(), *b = second.get(), *c = third.get();
  const std::map<std::string, std::function<void()>> cases{
      {"exchange", [&] { exchange<<<1, items>>>(a, b, bad); }},
      {"shift", [&] { shift<<<1, items>>>(a, bad); }},
      {"tiles", [&] { tiles<<<3, 33>>>(reinterpret_cast<char*>(a), bad ? 32 : 33); }},
      {"vote", [&] { vote<<<4, items>>>(a, b, bad); }},
      {"count", [&] { count<<<4, 1>>>(bad); }},
      {"clear_and_add", [&] { clear_and_add<<<4, 1>>>(a, bad); }},
      {"no_release",
       [&] { (bad ? message<false, true> : message<true, true>)<<<2, 1>>>(a, b, c); }},
      {"no_acquire",
       [&] { (bad ? message<true, false> : message<true, true>)<<<2, 1>>>(a, b, c); }},
      {"rounds", [&] { rounds<<<4, items>>>(a, b, bad); }},
      {"cooperate",
       [&] {
         void* arguments[] = {static_cast<void*>(&a), static_cast<void*>(&b)};
         check(hipLaunchCooperativeKernel(cooperate, 4, 128, arguments, 0, nullptr));
       }},
      {"locked", [&] { locked<<<8, 1>>>(a, b, bad); }},
      {"last_block", [&] { last_block<<<4, items>>>(a, reinterpret_cast<unsigned*>(b), c); }},
      {"multiply", [&] { multiply<<<8, 1>>>(a); }},
      {"event", [&] { two_streams(bad, /*by_host=*/false); }},
      {"host_waits", [&] { two_streams(bad, /*by_host=*/true); }},
      {"fill", [&] { fill_and_launch(bad); }},
      {"early_copy", [&] { launch_and_copy(bad); }},
      {"copies", [&] { two_copies(bad); }},
      {"flag_between_streams",
       [&] {
         receive<<<1, 1, 0, new_stream()>>>(a, b, c);
         send<<<1, 1, 0, new_stream()>>>(a, b);
       }},
      {"early_read", [&] { early_read(bad); }},
      {"beside_copy", beside_copy},
      {"direct", [&] { direct(bad); }}};
  produce<<<1, 1>>>(a, 0);  // A check passes only if some kernel has run.
  for (const auto& [name, run] : cases) {
    if (argv[1] != name && argv[1] != std::string("all")) continue;
    for (int* buffer : {a, b, c}) check(hipMemset(buffer, 0, 4 * sizeof(int) * items));
    check(hipDeviceSynchronize());
    run();
    check(hipDeviceSynchronize());
  }
}
