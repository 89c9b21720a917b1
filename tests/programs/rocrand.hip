// The shipped library's sequences against the generators in its own headers, run on the host.
#include <hip/hip_runtime.h>
#define FQUALIFIERS __forceinline__ __device__ __host__
#include <rocrand/rocrand.h>
#include <rocrand/rocrand_kernel.h>

#include <cstdio>

namespace {

constexpr unsigned long long seed = 5;
constexpr size_t count = 4096;

// How many of the library's numbers equal those that `expected` gives for their index.
template <class Expected>
size_t matches(rocrand_rng_type type, Expected expected) {
  unsigned* numbers = nullptr;
  rocrand_generator generator = nullptr;
  if (hipMallocManaged(&numbers, count * sizeof *numbers) != hipSuccess ||
      rocrand_create_generator(&generator, type) != ROCRAND_STATUS_SUCCESS ||
      rocrand_set_seed(generator, seed) != ROCRAND_STATUS_SUCCESS ||
      rocrand_generate(generator, numbers, count) != ROCRAND_STATUS_SUCCESS ||
      hipDeviceSynchronize() != hipSuccess) {
    return 0;
  }
  size_t equal = 0;
  for (size_t index = 0; index < count; ++index) equal += numbers[index] == expected(index) ? 1 : 0;
  if (hipFree(numbers) != hipSuccess) return 0;
  return rocrand_destroy_generator(generator) == ROCRAND_STATUS_SUCCESS ? equal : 0;
}

// Each thread of the library has a subsequence of its own, and there are more threads than numbers.
template <class State>
unsigned first_of_subsequence(size_t index) {
  State state;
  rocrand_init(seed, index, 0, &state);
  return rocrand(&state);
}

}  // namespace

int main() {
  rocrand_device::philox4x32_10_engine philox(seed, 0, 0);
  std::printf("philox %zu\n",
              matches(ROCRAND_RNG_PSEUDO_PHILOX4_32_10, [&](size_t) { return philox(); }));
  std::printf("xorwow %zu\n",
              matches(ROCRAND_RNG_PSEUDO_XORWOW, first_of_subsequence<rocrand_state_xorwow>));
  std::printf("mrg32k3a %zu\n",
              matches(ROCRAND_RNG_PSEUDO_MRG32K3A, first_of_subsequence<rocrand_state_mrg32k3a>));
}
