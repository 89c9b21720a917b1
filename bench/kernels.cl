// The emulator's benchmark. The same source builds for an AMD target and for PoCL.
#ifdef __AMDGCN__
#define ITEM (__builtin_amdgcn_workgroup_id_x() * 128 + __builtin_amdgcn_workitem_id_x())
#define fma __builtin_fmaf
#else
#define ITEM get_global_id(0)
#endif
#define KERNEL __kernel __attribute__((reqd_work_group_size(128, 1, 1))) void

// So little work that starting a wave is what counts.
KERNEL saxpy(__global float* x, __global float* y, __global float* out, uint n, uint log_n) {
  uint item = ITEM;
  out[item] = fma(2.f, x[item], y[item]);
}

// Two loads and their address arithmetic for each multiplication.
KERNEL matmul(__global float* x, __global float* y, __global float* out, uint n, uint log_n) {
  uint item = ITEM, row = item >> log_n, column = item & (n - 1);
  float total = 0;
#pragma nounroll
  for (uint k = 0; k < n; k++) total = fma(x[row * n + k], y[k * n + column], total);
  out[item] = total;
}

// Only the cheapest ALU instructions, so getting from one to the next is what counts.
KERNEL xorshift(__global float* x, __global float* y, __global uint* out, uint n, uint log_n) {
  uint item = ITEM, state = item + 1;
#pragma nounroll
  for (uint k = 0; k < n; k++) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    state += k;
  }
  out[item] = state;
}
