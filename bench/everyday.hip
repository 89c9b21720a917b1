// Everyday kernels, each beside the same source on the host.
//   everyday NAME
#include <map>
#include <string>

#include "race.h"

namespace {

constexpr unsigned side = 2048;

// Each of these gives the result of one work-item, and may read side * side inputs.

__host__ __device__ float stencil(const float* in, unsigned item) {
  const unsigned x = item % side;
  const unsigned y = item / side;
  if (x == 0 || y == 0 || x == side - 1 || y == side - 1) return 0;
  const float* at = in + item;
  return (at[-1] + at[1] + *(at - side) + at[side] + at[0]) * 0.2F;
}

__host__ __device__ float collatz(const float* /*in*/, unsigned item) {
  unsigned steps = 0;
  for (std::uint64_t number = item; number > 1; ++steps)
    number = number % 2 == 0 ? number / 2 : 3 * number + 1;
  return steps;
}

__host__ __device__ float mandelbrot(const float* /*in*/, unsigned item) {
  const unsigned row = item / 512;
  const double left = item % 512 / 200.0 - 2;
  const double up = row / 200.0 - 1.25;
  unsigned steps = 0;
  for (double x = 0, y = 0; steps < 256 && fma(x, x, y * y) < 4; ++steps) {
    const double next = fma(x, x, fma(-y, y, left));
    y = fma(2 * x, y, up);
    x = next;
  }
  return steps;
}

__host__ __device__ float roots(const float* in, unsigned item) {
  float sum = 0;
  for (unsigned other = 0; other < 256; ++other) {
    const float distance = in[other] - in[item];
    sum += 1 / sqrtf(distance * distance + 0.5F);
  }
  return sum;
}

// A zero takes other paths through a card's division than most numbers do.
__host__ __device__ float sparse_division(const float* in, unsigned item) {
  float sum = 0;
  for (unsigned other = 0; other < 256; ++other)
    sum += fmaxf(in[item] - in[other], 0) / (2 + in[other]);
  return sum;
}

__host__ __device__ float math_library(const float* in, unsigned item) {
  const float x = in[item];
  return sinf(3 * x) * expf(-x * x) + logf(2 + x * x) + atanf(x);
}

__host__ __device__ float gathers(const float* in, unsigned item) {
  float sum = 0;
  for (unsigned count = 0, at = item; count < 32; ++count) {
    at = at * 1'664'525 + 1'013'904'223;
    sum += in[at >> 16];
  }
  return sum;
}

__host__ __device__ float scratch(const float* in, unsigned item) {
  float bins[64] = {};
  for (unsigned count = 0, at = item; count < 128; ++count) {
    at = at * 1'664'525 + 1'013'904'223;
    bins[at >> 26] += in[count];
  }
  return bins[item % 64];
}

// From -0.5 to 0.5.
__host__ __device__ double next_random(unsigned& state) {
  state = state * 1'664'525 + 1'013'904'223;
  return (state >> 8) * 0x1p-24 - 0.5;
}

// Each work-item casts its own number of rays at some balls, and most rays miss.
__host__ __device__ float rays(const float* in, unsigned item) {
  unsigned state = item * 2'654'435'761U;
  double sum = 0;
  do {
    const double x = next_random(state);
    const double y = next_random(state);
    const double z = sqrt(1 - x * x - y * y);
    double nearest = 9;
    for (const float* ball = in; ball != in + 48; ball += 3) {
      const double along = ball[0] * x + ball[1] * y + ball[2] * z;
      const double inside =
          along * along + 0.3 - ball[0] * ball[0] - ball[1] * ball[1] - ball[2] * ball[2];
      if (inside <= 0) continue;
      const double distance = along - sqrt(inside);
      if (distance > 0 && distance < nearest) nearest = distance;
    }
    sum += nearest;
  } while (next_random(state) < 0.3);
  return sum;
}

// Neighbouring work-items call different functions.
__host__ __device__ float cases(const float* in, unsigned item) {
  const double x = in[item];
  switch (item * 2'654'435'761U >> 30) {
    case 0: return exp(x) + log(2 + x * x);
    case 1: return atan(x) + erf(x);
    case 2: return tanh(x) + cbrt(x);
    default: return pow(2 + x * x, x / 4);
  }
}

// Half of the scores are masked, and the math library works on NaNs for those.
__host__ __device__ float masked_exponentials(const float* in, unsigned item) {
  float sum = 0;
  for (unsigned other = 0; other < 64; ++other) {
    const float score = in[item + other];
    sum += expf((score > 0 ? score : -INFINITY) - in[item]);
  }
  return sum;
}

using Work = float (*)(const float*, unsigned);

template <Work Function>
__global__ void for_each_item(const float* in, float* out) {
  const unsigned item = blockIdx.x * block + threadIdx.x;
  out[item] = Function(in, item);
}

template <Work Function, unsigned Items>
void race_on() {
  const Floats in = random_floats(std::size_t{side} * side);
  Floats out(Items);
  const Buffer device_in(in), device_out(out);
  race([&] { for_each_item<Function><<<Items / block, block>>>(device_in.data, device_out.data); },
       [&] {
         for (unsigned item = 0; item < Items; ++item) out[item] = Function(in.data(), item);
       },
       device_out, out, 1e-5);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> workloads{
      {"stencil", race_on<stencil, side * side>},
      {"collatz", race_on<collatz, 1 << 18>},
      {"mandelbrot", race_on<mandelbrot, 1 << 18>},
      {"roots", race_on<roots, 1 << 17>},
      {"sparse-division", race_on<sparse_division, 1 << 17>},
      {"math-library", race_on<math_library, 1 << 21>},
      {"masked-exponentials", race_on<masked_exponentials, 1 << 17>},
      {"rays", race_on<rays, 1 << 17>},
      {"cases", race_on<cases, 1 << 20>},
      {"gathers", race_on<gathers, 1 << 20>},
      {"scratch", race_on<scratch, 1 << 17>}};
  if (argc != 2 || workloads.count(argv[1]) == 0) throw std::runtime_error("usage: everyday NAME");
  workloads.at(argv[1])();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
