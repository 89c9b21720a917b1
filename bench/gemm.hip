// 1024-cubed matrix products on the matrix cores of gfx942, gfx1100 and gfx1200. A and B have K as
// their fastest dimension. Each wave makes a square of 64 by 64 straight from memory.
#include <hip/hip_runtime.h>

constexpr unsigned size = 1024;
constexpr unsigned square = 64;

// Each instruction makes a tile, and takes `pieces` of a row from as many groups of lanes.
#if defined(__GFX11__)
constexpr unsigned tile = 16, pieces = 1, piece_bytes = 32, sums_in_lane = 8;
__device__ unsigned row_of(unsigned sum, unsigned half) { return 2 * sum + half; }
#elif defined(__GFX12__)
constexpr unsigned tile = 16, pieces = 2, piece_bytes = 16, sums_in_lane = 8;
__device__ unsigned row_of(unsigned sum, unsigned half) { return sum + 8 * half; }
#else
constexpr unsigned tile = 32, pieces = 2, piece_bytes = 8, sums_in_lane = 16;
__device__ unsigned row_of(unsigned sum, unsigned half) { return sum / 4 * 8 + half * 4 + sum % 4; }
#endif

template <class T, unsigned Count>
using Vector = T __attribute__((ext_vector_type(Count)));

template <class Factor, class Piece, class Sum, class MultiplyAdd>
__device__ void gemm(const Piece* a, const Piece* b, Sum* c, MultiplyAdd multiply_add) {
  constexpr unsigned length = size * sizeof(Factor) / sizeof(Piece);
  constexpr unsigned tiles = square / tile;
  const unsigned half = threadIdx.x / tile;
  const unsigned row = blockIdx.y * square;
  const unsigned own_row = row + threadIdx.x % tile;
  const unsigned column = blockIdx.x * square + threadIdx.x % tile;
  Vector<Sum, sums_in_lane> sums[tiles * tiles] = {};
  for (unsigned k = half % pieces; k < length; k += pieces) {
#pragma unroll
    for (unsigned part = 0; part < tiles * tiles; ++part) {
      sums[part] = multiply_add(a[(own_row + part / tiles * tile) * length + k],
                                b[(column + part % tiles * tile) * length + k], sums[part]);
    }
  }
#pragma unroll
  for (unsigned part = 0; part < tiles * tiles; ++part) {
    for (unsigned index = 0; index < sums_in_lane; ++index) {
      const unsigned within = part / tiles * tile + row_of(index, half);
      c[(row + within) * size + column + part % tiles * tile] = sums[part][index];
    }
  }
}

using Halves = Vector<_Float16, piece_bytes / 2>;
using Shorts = Vector<short, piece_bytes / 2>;

// NOLINTBEGIN(bugprone-macro-parentheses): those are types.
#define GEMM(name, Factor, Piece, Sum, instruction)                                               \
  extern "C" __global__ __launch_bounds__(64) void name(const Piece* a, const Piece* b, Sum* c) { \
    gemm<Factor>(a, b, c,                                                                         \
                 [](Piece x, Piece y, auto sums) { return __builtin_amdgcn_##instruction; });     \
  }
// NOLINTEND(bugprone-macro-parentheses)

#if defined(__GFX11__)
GEMM(f16, short, Halves, float, wmma_f32_16x16x16_f16_w32(x, y, sums))
GEMM(bf16, short, Shorts, float, wmma_f32_16x16x16_bf16_w32(x, y, sums))
#elif defined(__GFX12__)
using Bytes = Vector<int, 2>;
GEMM(f16, short, Halves, float, wmma_f32_16x16x16_f16_w32_gfx12(x, y, sums))
GEMM(bf16, short, Shorts, float, wmma_f32_16x16x16_bf16_w32_gfx12(x, y, sums))
GEMM(fp8, char, Bytes, float, wmma_f32_16x16x16_fp8_fp8_w32_gfx12(x, y, sums))
#elif defined(__gfx942__)
GEMM(f16, short, Halves, float, mfma_f32_32x32x8f16(x, y, sums, 0, 0, 0))
GEMM(bf16, short, Shorts, float, mfma_f32_32x32x8bf16_1k(x, y, sums, 0, 0, 0))
GEMM(fp8, char, long, float, mfma_f32_32x32x16_fp8_fp8(x, y, sums, 0, 0, 0))
GEMM(int8, char, long, int, mfma_i32_32x32x16_i8(x, y, sums, 0, 0, 0))
#endif
