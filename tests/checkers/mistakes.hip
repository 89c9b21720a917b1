// Each case makes one mistake when it is given 1, and is right when given 0. The test finds the
// lines that reports have to name by their comments.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>

namespace {

constexpr int threads = 256;

void check(hipError_t status) {
  if (status != hipSuccess) std::exit(3);
}

template <class T = int>
T* allocate(std::size_t count) {
  T* buffer = nullptr;
  check(hipMalloc(reinterpret_cast<void**>(&buffer), count * sizeof(T)));  // made
  return buffer;
}

template <class T = int>
struct Buffer {
  explicit Buffer(std::size_t count = threads, bool is_cleared = true) : data(allocate<T>(count)) {
    if (is_cleared) check(hipMemset(data, 0, count * sizeof(T)));
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { static_cast<void>(hipFree(data)); }  // freed

  T* data;
};

struct Padded {
  int small;
  double large;
};

}  // namespace

__global__ void set_bytes(char* to, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) to[index] = 1;  // one_byte
}

__global__ void copy_from(int* to, const int* from, int shift) {
  to[threadIdx.x] = from[static_cast<int>(threadIdx.x) + shift] + 1;  // copy
}

__global__ void read_one(int* to, const int* __restrict__ from, int index) {
  to[threadIdx.x] = from[index];  // uniform
}

__global__ void total(int* sum) {
  atomicAdd(sum + threadIdx.x % 2, 1);  // atomic
}

__global__ void copy_padded(Padded* to, const Padded* from) { to[threadIdx.x] = from[threadIdx.x]; }

__global__ void fill_padded(Padded* to) {
  to[threadIdx.x].small = 1;
  to[threadIdx.x].large = 2;
}

template <class T>
__global__ void reverse(int* to, unsigned writers, bool has_barrier) {
  __shared__ T tile[threads];
  if (threadIdx.x < writers) tile[threadIdx.x] = static_cast<T>(threadIdx.x);  // tile_write
  if (has_barrier) __syncthreads();
  to[threadIdx.x] = tile[threads - 1 - threadIdx.x];  // tile_read
}

__global__ void rotate(int* to, int rounds, bool has_second_barrier) {
  __shared__ int tile[threads];
  int value = static_cast<int>(threadIdx.x);
  for (int round = 0; round < rounds; ++round) {
    tile[threadIdx.x] = value;  // rotate_write
    __syncthreads();
    value += tile[(threadIdx.x + 64) % threads];  // rotate_read
    if (has_second_barrier) __syncthreads();
  }
  to[threadIdx.x] = value;
}

__global__ void vote(int* to, unsigned spread) {
  __shared__ unsigned winner;
  winner = threadIdx.x * spread;  // vote
  __syncthreads();
  to[threadIdx.x] = static_cast<int>(winner);
}

// With no barrier, only the waves that have stored the value may read it.
__global__ void agree(int* to, unsigned writers) {
  __shared__ volatile int agreed;
  if (threadIdx.x < writers) agreed = 7;  // agree
  to[threadIdx.x] = agreed;               // read_agreed
}

__global__ void histogram(int* to, bool clears, bool has_barrier) {
  __shared__ int bins[threads];
  if (clears) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % 8], 1);  // bin_update
  if (has_barrier) __syncthreads();
  to[threadIdx.x] = bins[threadIdx.x % 8];  // bin_read
}

// Each is made from an atomic on the whole dword.
__global__ void narrow_atomics(short* to) {
  __hip_atomic_fetch_add(to + threadIdx.x, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_fetch_and(to + threadIdx.x, 6, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_fetch_or(to + threadIdx.x, 8, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

__global__ void wide_atomic(int* to) { atomicCAS(to + 1, 0, -1); }

__global__ void own_bytes(int* to) {
  __shared__ volatile unsigned char flags[threads + 1];
  flags[threadIdx.x + 1] = 1;
  flags[threadIdx.x + 1] = static_cast<unsigned char>(flags[threadIdx.x + 1] + 1);
  to[threadIdx.x] = flags[threadIdx.x + 1];
}

__global__ void dynamic_tile(int* to) {
  extern __shared__ int cells[];
  cells[threadIdx.x] = 1;  // dynamic
  __syncthreads();
  to[threadIdx.x] = cells[0];
}

__global__ void local_array(int* to, int filled, int index) {
  int values[128];
  for (int at = 0; at < filled; ++at) values[at] = to[at];
  __syncthreads();
  to[threadIdx.x] = values[index + threadIdx.x % 2];  // local
}

__global__ void some_wait(int* to, unsigned waiters) {
  if (threadIdx.x < waiters) __syncthreads();  // some_wait
  to[threadIdx.x] = 1;
}

__global__ void early_return(int* to, unsigned workers) {
  to[threadIdx.x] = 1;
  if (threadIdx.x >= workers) return;
  __syncthreads();
  to[threadIdx.x] += 2;
}

__global__ void two_barriers(int* to, unsigned first) {
  if (threadIdx.x < first) {
    to[threadIdx.x] = 1;
    __syncthreads();
    to[threadIdx.x] += 2;
  } else {
    asm volatile("s_nop 1");
    __syncthreads();
    asm volatile("s_nop 2");
  }
}

namespace {

using Cases = std::map<std::string, std::function<void(int*, int)>>;

Cases memory_cases() {
  return {
      {"one_byte",
       [](int*, int bad) { set_bytes<<<4, threads>>>(Buffer<char>(1001).data, 1001 + bad); }},
      {"before", [](int* out, int bad) { copy_from<<<1, threads>>>(out, Buffer().data, -bad); }},
      {"neighbour",
       [](int* out, int bad) {
         const Buffer first(1024), second(1 << 20);
         copy_from<<<1, threads>>>(out, first.data, bad * 4096);
       }},
      {"uniform",
       [](int* out, int bad) { read_one<<<1, threads>>>(out, Buffer(10).data, 9 + bad); }},
      {"freed",
       [](int* out, int bad) {
         const int* stale = Buffer().data;
         const Buffer fresh;
         copy_from<<<1, threads>>>(out, bad != 0 ? stale : fresh.data, 0);
       }},
      {"unwritten",
       [](int* out, int bad) {
         const Buffer first(threads, false), second(threads, false);
         check(hipMemset(first.data, 0, (threads - bad) * sizeof(int)));
         check(hipMemcpy(second.data, first.data, threads * sizeof(int), hipMemcpyDeviceToDevice));
         copy_from<<<1, threads>>>(out, second.data, 0);
       }},
      {"atomic", [](int*, int bad) { total<<<1, threads>>>(Buffer(2, bad == 0).data); }},
      {"padding",
       [](int*, int) {
         const Buffer<Padded> first(threads, false), second(threads, false);
         fill_padded<<<1, threads>>>(first.data);
         copy_padded<<<1, threads>>>(second.data, first.data);
       }},
      {"local", [](int* out, int bad) { local_array<<<1, 64>>>(out, 100, 98 + bad); }},
      {"leak",
       [](int* out, int bad) {
         static const Buffer freed_at_exit;
         int* buffer = allocate(5);
         own_bytes<<<1, threads>>>(out);
         if (bad == 0) check(hipFree(buffer));
       }},
      {"odd_size",
       [](int*, int bad) {
         void* shorts = nullptr;
         check(hipMalloc(&shorts, 6));
         check(hipMemset(shorts, 0, 6));
         narrow_atomics<<<1, 3>>>(static_cast<short*>(shorts));
         if (bad != 0) wide_atomic<<<1, 1>>>(static_cast<int*>(shorts));
         check(hipFree(shorts));
       }},
      {"host_copy",
       [](int* out, int bad) {
         static_cast<void>(hipMemset(out, 0, threads * sizeof(int) + bad));
         own_bytes<<<1, threads>>>(out);
       }},
  };
}

Cases workgroup_cases() {
  return {
      {"lds_unwritten",
       [](int* out, int bad) { reverse<int><<<1, threads>>>(out, threads - bad, true); }},
      {"read_race",
       [](int* out, int bad) { reverse<int><<<1, threads>>>(out, threads, bad == 0); }},
      {"byte_race",
       [](int* out, int bad) { reverse<unsigned char><<<1, threads>>>(out, threads, bad == 0); }},
      {"overwrite_race", [](int* out, int bad) { rotate<<<1, threads>>>(out, 3, bad == 0); }},
      {"write_race", [](int* out, int bad) { vote<<<1, threads>>>(out, bad); }},
      {"same_value_race", [](int* out, int bad) { agree<<<1, threads>>>(out, threads >> bad); }},
      {"atomic_race", [](int* out, int bad) { histogram<<<1, threads>>>(out, true, bad == 0); }},
      {"lds_atomic", [](int* out, int bad) { histogram<<<1, threads>>>(out, bad == 0, true); }},
      {"own_bytes", [](int* out, int) { own_bytes<<<1, threads>>>(out); }},
      {"lds_size",
       [](int* out, int bad) { dynamic_tile<<<1, 100, (100 - bad) * sizeof(int)>>>(out); }},
      {"lanes_skip", [](int* out, int bad) { some_wait<<<1, threads>>>(out, threads - bad); }},
      {"waves_skip", [](int* out, int bad) { some_wait<<<1, threads>>>(out, threads - 64 * bad); }},
      {"two_barriers", [](int* out, int) { two_barriers<<<1, threads>>>(out, threads - 64); }},
      {"early_return", [](int* out, int) { early_return<<<1, threads>>>(out, 100); }},
  };
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  Cases cases = memory_cases();
  cases.merge(workgroup_cases());
  const Buffer out;
  cases.at(argv[1])(out.data, argv[2][0] - '0');
  // Like many programs, it does not look at the status.
  static_cast<void>(hipDeviceSynchronize());
}
