// The tests stop at the lines that end in a comment, and work out the values from this source.
#include <hip/hip_runtime.h>

#include <cstdio>

struct Point {
  float x;
  short tag;
};

__device__ __noinline__ int square(int value) {
  const int product = value * value;  // in_square
  return product;                     // square_returns
}

__global__ void work(int* out, int offset) {
  __shared__ int tile[128];
  const int own = static_cast<int>(threadIdx.x);
  const int index = static_cast<int>(blockIdx.x) * 128 + own;
  const Point point{static_cast<float>(own) / 4, -3};
  tile[own] = square(index) + offset;  // calls
  __syncthreads();                     // waits
  int sum = point.tag;
  for (int step = 1; step <= 3; ++step) {
    sum += step;  // adds
  }
  if (index == 5) printf("five\n");
  out[index] = tile[127 - own] + sum;  // stores
}

int main(int argc, char** /*argv*/) {
  int* out = nullptr;
  // With an argument, the last element is missing.
  if (hipMallocManaged(&out, (argc > 1 ? 383 : 384) * sizeof(int)) != hipSuccess) return 1;
  work<<<3, 128>>>(out, 10);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  std::printf("out[130] = %d\n", out[130]);
  return hipFree(out) == hipSuccess ? 0 : 1;
}
