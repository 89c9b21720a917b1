// Ten launches beside as many small allocations as the argument says.
#include <hip/hip_runtime.h>

#include <cstdlib>

__global__ void mark(int* to) { *to = 1; }

int main(int count, char** words) {
  int* last = nullptr;
  for (long left = count > 1 ? std::strtol(words[1], nullptr, 10) : 1; left > 0; --left) {
    if (hipMalloc(&last, 256) != hipSuccess) return 1;
  }
  for (int turn = 0; turn < 10; ++turn) mark<<<1, 1>>>(last);
  return hipDeviceSynchronize() == hipSuccess ? 0 : 1;
}
