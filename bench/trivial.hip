// The least that a HIP program does: one buffer, one launch and one copy.
#include <hip/hip_runtime.h>

__global__ void answer(int* out) { *out = 42; }

int main() {
  int* buffer = nullptr;
  int value = 0;
  if (hipMalloc(&buffer, sizeof value) != hipSuccess) return 1;
  answer<<<1, 1>>>(buffer);
  if (hipMemcpy(&value, buffer, sizeof value, hipMemcpyDeviceToHost) != hipSuccess) return 1;
  return value == 42 && hipFree(buffer) == hipSuccess ? 0 : 1;
}
