// 1024-cubed matrix products on gfx942's matrix cores. A and B have K as their fastest dimension.
// Each wave makes a square of 64 by 64 straight from memory.
#include <hip/hip_runtime.h>

constexpr unsigned size = 1024;
constexpr unsigned tile = 32;

using Halves = _Float16 __attribute__((ext_vector_type(4)));
using Floats = float __attribute__((ext_vector_type(16)));
using Integers = int __attribute__((ext_vector_type(16)));

__device__ Floats multiply_add(Halves a, Halves b, Floats sums) {
  return __builtin_amdgcn_mfma_f32_32x32x8f16(a, b, sums, 0, 0, 0);
}

__device__ Integers multiply_add(long a, long b, Integers sums) {
  return __builtin_amdgcn_mfma_i32_32x32x16_i8(a, b, sums, 0, 0, 0);
}

// A row is `Length` of the 8-byte pieces that one lane gives to one instruction.
template <unsigned Length, class Sums, class Piece, class Sum>
__device__ void gemm(const Piece* a, const Piece* b, Sum* c) {
  const unsigned own = threadIdx.x % tile;
  const unsigned half = threadIdx.x / tile;
  const unsigned row = blockIdx.y * 2 * tile;
  const unsigned column = blockIdx.x * 2 * tile + own;
  Sums sums[4] = {};
  for (unsigned k = half; k < Length; k += 2) {
    for (unsigned part = 0; part < 4; ++part) {
      sums[part] = multiply_add(a[(row + part / 2 * tile + own) * Length + k],
                                b[(column + part % 2 * tile) * Length + k], sums[part]);
    }
  }
  for (unsigned part = 0; part < 4; ++part) {
    for (unsigned index = 0; index < 16; ++index) {
      const unsigned within = part / 2 * tile + index / 4 * 8 + half * 4 + index % 4;
      c[(row + within) * size + column + part % 2 * tile] = sums[part][index];
    }
  }
}

extern "C" __global__ __launch_bounds__(64) void gemm_f16(const Halves* a, const Halves* b,
                                                          float* c) {
  gemm<size / 4, Floats>(a, b, c);
}

extern "C" __global__ __launch_bounds__(64) void gemm_i8(const long* a, const long* b, int* c) {
  gemm<size / 8, Integers>(a, b, c);
}
