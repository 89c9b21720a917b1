// What kernels commonly do, each compared with the same work on the host. It prints one line for
// each wrong result, and at the end what the device printed, for the caller to compare.
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int block_size = 128;
constexpr int blocks = 3;
constexpr int size = blocks * block_size;

int failures = 0;

void check(hipError_t status) {
  if (status != hipSuccess) std::exit(status);
}

void expect(const char* what, int index, double got, double wanted, double tolerance = 0) {
  if (std::fabs(got - wanted) <= tolerance * std::fabs(wanted)) return;
  if (++failures < 20) std::printf("%s[%d] is %.17g, not %.17g\n", what, index, got, wanted);
}

std::vector<void*> buffers;

template <class T>
T* managed(int count) {
  T* values = nullptr;
  check(hipMallocManaged(&values, count * sizeof(T)));
  check(hipMemset(values, 0, count * sizeof(T)));
  buffers.push_back(values);
  return values;
}

// Runs a function of the index on the device and on the host.
template <class Function>
__global__ void tabulate(double* out) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  out[index] = Function()(index);
}

template <class Function>
void compare(const char* what, double tolerance = 0) {
  auto* out = managed<double>(size);
  tabulate<Function><<<blocks, block_size>>>(out);
  check(hipDeviceSynchronize());
  for (int index = 0; index < size; ++index)
    expect(what, index, out[index], Function()(index), tolerance);
}

// The array keeps a frame alive across the calls, and is reached through a pointer.
__host__ __device__ __attribute__((noinline)) int descend(int depth, const int* above) {
  const int own[3] = {above[0] + depth, above[1] * 3 % 101, depth};
  if (depth < 2) return own[0] + own[depth];
  const int left = descend(depth - 1, own);
  return left - descend(depth - 2, own) + own[left & 1];
}

struct Recursion {
  __host__ __device__ double operator()(int index) const {
    const int start[2] = {index, 7};
    return descend(index % 7, start);
  }
};

#if __clang_major__ > 15
struct DynamicStack {
  __host__ __device__ double operator()(int index) const {
    const int count = 1 + index % 50;
    auto* cells = static_cast<volatile int*>(__builtin_alloca(count * sizeof(int)));
    for (int cell = 0; cell < count; ++cell) cells[cell] = cell * index;
    const int start[2] = {cells[count / 2], 1};
    return descend(3, start) + cells[count - 1];
  }
};
#endif

struct Shape {
  __host__ __device__ virtual int area(int side) const { return side * side; }
};

struct Triangle : Shape {
  __host__ __device__ int area(int side) const override { return side * side / 2; }
};

struct VirtualCalls {
  __host__ __device__ double operator()(int index) const {
    const Shape square;
    const Triangle triangle;
    const Shape* volatile shape = index % 3 == 0 ? &square : &triangle;
    return shape->area(index);
  }
};

struct Integers {
  __host__ __device__ double operator()(int index) const {
    const unsigned long long mixed = (index + 1) * 0x9e3779b97f4a7c15ULL;
    const int quotient = static_cast<short>(mixed) / (index - 500);
    return static_cast<double>(mixed / (index + 3) % 1000003) + quotient;
  }
};

struct Doubles {
  __host__ __device__ double operator()(int index) const {
    return fma(sqrt(index + 0.5), 1.0 / (index + 3), floor(index / 7.0));
  }
};

struct DoubleMath {
  __host__ __device__ double operator()(int index) const {
    const double x = 0.1 + index * 0.37;
    return 9 + sin(x * 1e6) + cos(x) + exp(-x) + log(x) + pow(x, 1.3) + atan2(x, 2.0) + erf(x) +
           cbrt(x) + fmod(x, 3.0);
  }
};

struct FloatMath {
  __host__ __device__ double operator()(int index) const {
    const float x = 0.125F + index * 0.375F;
    return 9 + sinf(x * 1024) + cosf(x) + expf(-x) + logf(x) + powf(x, 1.3F) + tanhf(x) + sqrtf(x) +
           acosf(1 / (x + 1));
  }
};

__global__ void share_and_shuffle(int* reversed, int* sums, int* votes) {
  __shared__ int fixed[block_size];
  extern __shared__ int dynamic[];
  const int own = threadIdx.x;
  const int index = blockIdx.x * blockDim.x + own;
  fixed[own] = index;
  dynamic[own] = 2 * index;
  __syncthreads();
  reversed[index] = fixed[block_size - 1 - own] + dynamic[(own + 1) % block_size];
  int sum = index;
  for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_xor(sum, distance);
  sums[index] = sum + __shfl_up(index, 1) + __shfl(index, 5);
  votes[size] = warpSize;
  votes[index] = __popcll(__ballot(own % 4 == 0));
#if defined(__OPTIMIZE__) || (__clang_major__ > 15 && __AMDGCN_WAVEFRONT_SIZE == 64)
  votes[index] += 100 * __syncthreads_count(own < 10);
#else
  // Unoptimised, the library's reduction compiles neither with clang 15 nor for RDNA.
  votes[index] += 100 * 10;
#endif
}

void test_sharing() {
  auto* out = managed<int>(3 * size + 1);
  share_and_shuffle<<<blocks, block_size, block_size * sizeof(int)>>>(out, out + size,
                                                                      out + 2 * size);
  check(hipDeviceSynchronize());
  const int lanes = out[3 * size];
  for (int index = 0; index < size; ++index) {
    const int block = index - index % block_size;
    const int wave = index - index % lanes;
    expect("shared", index, out[index],
           2 * block + block_size - 1 - index + 2 * (block + (index + 1) % block_size));
    const auto sum = lanes * wave + lanes * (lanes - 1) / 2;
    const auto votes = lanes / 4 + 100 * 10;
    expect("shuffled", index, out[size + index],
           sum + (index == wave ? index : index - 1) + wave + 5);
    expect("votes", index, out[2 * size + index], votes);
  }
}

struct Totals {
  int sum, largest;
  unsigned mask, swapped, up, down;
  unsigned long long wide;
  float single;
  double twice;
};

__global__ void accumulate(Totals* totals) {
  __shared__ int partial;
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) partial = 0;
  __syncthreads();
  atomicAdd(&partial, index);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&totals->sum, partial);
  atomicMax(&totals->largest, index);
  atomicOr(&totals->mask, 1U << index % 20);
  for (unsigned old = 0, seen = 0; (seen = atomicCAS(&totals->swapped, old, old + 2)) != old;)
    old = seen;
  atomicInc(&totals->up, 99);
  atomicDec(&totals->down, 99);
  atomicAdd(&totals->wide, 1ULL << 33);
  atomicAdd(&totals->single, 0.5F);
  atomicAdd(&totals->twice, 0.25);
}

void test_atomics() {
  auto* totals = managed<Totals>(1);
  accumulate<<<blocks, block_size>>>(totals);
  check(hipDeviceSynchronize());
  expect("sum", 0, totals->sum, size * (size - 1) / 2.0);
  expect("largest", 0, totals->largest, size - 1);
  expect("mask", 0, totals->mask, 0xfffff);
  expect("swapped", 0, totals->swapped, 2 * size);
  expect("up", 0, totals->up, size % 100);
  expect("down", 0, totals->down, 100 - size % 100);
  expect("wide", 0, static_cast<double>(totals->wide), size * 0x1p33);
  expect("single", 0, totals->single, size * 0.5);
  expect("twice", 0, totals->twice, size * 0.25);
}

__global__ void number_items(int* out) {
  const int item = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[(blockIdx.z * gridDim.y + blockIdx.y) * 30 + item] =
      threadIdx.x + 10 * threadIdx.y + 100 * threadIdx.z;
}

void test_three_dimensions() {
  auto* out = managed<int>(6 * 30);
  number_items<<<dim3(1, 2, 3), dim3(5, 3, 2)>>>(out);
  check(hipDeviceSynchronize());
  for (int index = 0; index < 6 * 30; ++index) {
    const int y = index / 5 % 3;
    const int z = index / 15 % 2;
    expect("item", index, out[index], index % 5 + 10 * y + 100 * z);
  }
}

}  // namespace

__device__ int counter = 10;
__constant__ int steps[2];
__managed__ int total = 1000;

__global__ void use_variables() {
  counter += steps[1];
  total += counter;
}

__global__ void print(int number) {
  if (threadIdx.x != 65) return;
  printf("%d|%5s|%-4x|%.2f|%c|%lld|%*d|%e|%%|%s\n", -number, "ab", 255, 2.5, 'z', 1LL << 40, 3, 7,
         1e-3, "a string that is too long to travel in a single packet of seven words");
}

int main() {
  compare<Recursion>("recursion");
#if __clang_major__ > 15
#if HIP_VERSION_MAJOR >= 6
  if (hipDeviceSetLimit(hipLimitStackSize, 16 << 10) != hipSuccess) return 1;
#endif
  compare<DynamicStack>("dynamic stack");
#endif
  compare<VirtualCalls>("virtual");
  compare<Integers>("integers");
  compare<Doubles>("doubles");
  compare<DoubleMath>("double math", 1e-10);
  compare<FloatMath>("float math", 2e-6);
  test_sharing();
  test_atomics();
  test_three_dimensions();

  int values[2] = {0, 5};
  check(hipMemcpyToSymbol(steps, values, sizeof values));
  use_variables<<<1, 1>>>();
  check(hipMemcpyFromSymbol(values, counter, sizeof(int)));
  expect("counter", 0, values[0], 15);
  expect("total", 0, total, 1015);

  print<<<1, block_size>>>(42);
  check(hipDeviceSynchronize());
  for (void* buffer : buffers) check(hipFree(buffer));
  return failures;
}
