// E = FastGELU(scale * A B + D0 + D1), with int8 matrices A and B on gfx942's matrix cores.
// The program checks the result against the host's, and says whether it matches.
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>

namespace {

constexpr int rows = 128;
constexpr int columns = 96;
constexpr int depth = 256;
constexpr float scale = 1.0F / 65536;

// One wave makes a square of this size, taking so much of K with each instruction.
constexpr int tile = 32;
constexpr int step = 16;
constexpr int lanes = 64;

using Sums = int __attribute__((ext_vector_type(tile * tile / lanes)));

void check(hipError_t status) {
  if (status == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorString(status));
  std::exit(2);
}

template <class T>
T* random_matrix(int size, std::mt19937& random, float low, float high) {
  T* matrix = nullptr;
  check(hipMallocManaged(&matrix, size * sizeof(T)));
  std::uniform_real_distribution<float> values(low, high);
  for (int index = 0; index < size; ++index) matrix[index] = static_cast<T>(values(random));
  return matrix;
}

double expected_at(int row, int column, const std::int8_t* a, const std::int8_t* b, double bias) {
  int sum = 0;
  for (int k = 0; k < depth; ++k) sum += a[row * depth + k] * b[column * depth + k];
  const double x = scale * static_cast<double>(sum) + bias;
  return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

}  // namespace

__device__ float fast_gelu(float x) {
  return x / (1 + __expf(-1.5957691F * (x + 0.044715F * x * x * x)));
}

// Both A and B have K as their fastest dimension. Each lane gives eight bytes of one row of each.
extern "C" __global__ __launch_bounds__(lanes) void gemm(const std::int64_t* a,
                                                         const std::int64_t* b, const float* d0,
                                                         const float* d1, float* e) {
  const unsigned own = threadIdx.x % tile;
  const unsigned half = threadIdx.x / tile;
  const unsigned column = blockIdx.x * tile + own;
  Sums sums = 0;
  for (int k = 0; k < depth; k += step) {
    const std::int64_t from_a = a[((blockIdx.y * tile + own) * depth + k) / 8 + half];
    const std::int64_t from_b = b[(column * depth + k) / 8 + half];
    sums = __builtin_amdgcn_mfma_i32_32x32x16_i8(from_a, from_b, sums, 0, 0, 0);
  }
  // Runs of four rows go to the two halves of the wave in turn.
  for (unsigned index = 0; index < tile * tile / lanes; ++index) {
    const unsigned at =
        (blockIdx.y * tile + index / 4 * 8 + half * 4 + index % 4) * columns + column;
    e[at] = fast_gelu(scale * static_cast<float>(sums[index]) + d0[at] + d1[at]);
  }
}

int main() {
  std::mt19937 random(1);
  const auto* a = random_matrix<std::int8_t>(rows * depth, random, -128, 127);
  const auto* b = random_matrix<std::int8_t>(columns * depth, random, -128, 127);
  const auto* d0 = random_matrix<float>(rows * columns, random, -1, 1);
  const auto* d1 = random_matrix<float>(rows * columns, random, -1, 1);
  auto* e = random_matrix<float>(rows * columns, random, 98, 99);

  gemm<<<dim3(columns / tile, rows / tile), lanes>>>(reinterpret_cast<const std::int64_t*>(a),
                                                     reinterpret_cast<const std::int64_t*>(b), d0,
                                                     d1, e);
  check(hipGetLastError());
  check(hipDeviceSynchronize());

  int right = 0;
  for (int at = 0; at < rows * columns; ++at) {
    const double expected = expected_at(at / columns, at % columns, a, b, d0[at] + d1[at]);
    if (std::abs(e[at] - expected) < 1e-5) ++right;
  }
  std::printf("%d of %d results match\n", right, rows * columns);
  return right == rows * columns ? 0 : 1;
}
