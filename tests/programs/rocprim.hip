// rocPRIM's radix sort, scan and reduce against the standard library.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <rocprim/rocprim.hpp>
#include <vector>

namespace {

// Enough for the sort to take its path for large inputs.
constexpr size_t count = 1'200'003;

void check(hipError_t status) {
  if (status != hipSuccess) std::exit(status);
}

// Calls it twice, as rocPRIM asks: for the size of its storage, and to do the work.
template <class Algorithm>
void run(Algorithm algorithm) {
  size_t size = 0;
  void* storage = nullptr;
  check(algorithm(storage, size));
  check(hipMalloc(&storage, size));
  check(algorithm(storage, size));
  check(hipDeviceSynchronize());
  check(hipFree(storage));
}

void report(const char* what, bool agrees) {
  std::printf("%s %s\n", what, agrees ? "matches" : "differs");
}

}  // namespace

int main() {
  unsigned* in = nullptr;
  unsigned* out = nullptr;
  check(hipMallocManaged(&in, count * sizeof *in));
  check(hipMallocManaged(&out, count * sizeof *out));
  std::generate_n(in, count, std::mt19937(1));
  std::vector<unsigned> expected(in, in + count);

  run([&](void* storage, size_t& size) {
    return rocprim::radix_sort_keys(storage, size, in, out, count);
  });
  std::sort(expected.begin(), expected.end());
  report("sort", std::equal(expected.begin(), expected.end(), out));

  run([&](void* storage, size_t& size) {
    return rocprim::inclusive_scan(storage, size, in, out, count);
  });
  std::partial_sum(in, in + count, expected.begin());
  report("scan", std::equal(expected.begin(), expected.end(), out));

  run([&](void* storage, size_t& size) {
    return rocprim::reduce(storage, size, in, out, 7U, count);
  });
  report("reduce", *out == std::accumulate(in, in + count, 7U));
  check(hipFree(in));
  check(hipFree(out));
}
