// C = A B for square matrices of floats, whose size is a multiple of 64. docs/guides/profiling.md
// takes it through three edits, and -DSTEP=0 to 3 chooses how many have been made.
#include <hip/hip_runtime.h>

#if STEP < 2

extern "C" __global__ __launch_bounds__(256) void gemm(const float* a, const float* b, float* c,
                                                       unsigned n) {
#if STEP == 0
  const unsigned row = blockIdx.x * 16 + threadIdx.x;
  const unsigned column = blockIdx.y * 16 + threadIdx.y;
#else
  const unsigned row = blockIdx.y * 16 + threadIdx.y;
  const unsigned column = blockIdx.x * 16 + threadIdx.x;
#endif
  float sum = 0;
  for (unsigned k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

#else

// Each work-item makes a square of C with this side.
constexpr unsigned side = STEP == 2 ? 1 : 4;
constexpr unsigned tile = 16 * side;

extern "C" __global__ __launch_bounds__(256) void gemm(const float* a, const float* b, float* c,
                                                       unsigned n) {
  __shared__ float a_tile[tile][16];
  __shared__ float b_tile[16][tile];
  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;
  const unsigned row = blockIdx.y * tile + y;
  const unsigned column = blockIdx.x * tile + x;
  float sums[side][side] = {};
  for (unsigned first = 0; first < n; first += 16) {
    for (unsigned i = 0; i < side; ++i) {
      a_tile[y + 16 * i][x] = a[(row + 16 * i) * n + first + x];
      b_tile[y][x + 16 * i] = b[(first + y) * n + column + 16 * i];
    }
    __syncthreads();
    for (unsigned k = 0; k < 16; ++k) {
      for (unsigned i = 0; i < side; ++i) {
        for (unsigned j = 0; j < side; ++j)
          sums[i][j] += a_tile[y + 16 * i][k] * b_tile[k][x + 16 * j];
      }
    }
    __syncthreads();
  }
  for (unsigned i = 0; i < side; ++i) {
    for (unsigned j = 0; j < side; ++j) c[(row + 16 * i) * n + column + 16 * j] = sums[i][j];
  }
}

#endif
