// Included before every HIP source. It supplies what the headers of ROCm 5 and 6 expect from the
// compiler, and clang 22 no longer has.
#pragma once
#pragma clang system_header

#if defined(__HIP__) && __clang_major__ >= 20

#ifndef __AMDGCN_WAVEFRONT_SIZE
#if (defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)) && !defined(WAVEKILN_WAVE64)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#define __AMDGCN_WAVEFRONT_SIZE__ __AMDGCN_WAVEFRONT_SIZE
#endif

#if __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__ && HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR < 6

#include <hip/amd_detail/device_library_decls.h>

__device__ inline _Float16 __llvm_amdgcn_rcp_f16(_Float16 x) { return __builtin_amdgcn_rcph(x); }

__device__ inline __2f16 __llvm_amdgcn_rcp_2f16(__2f16 x) {
  return __2f16{__llvm_amdgcn_rcp_f16(x.x), __llvm_amdgcn_rcp_f16(x.y)};
}

// __syncthreads and __threadfence call this. It used to come from hip.bc.
extern "C" __device__ __attribute__((always_inline)) inline void __atomic_work_item_fence(
    __cl_mem_fence_flags, __memory_order order, __memory_scope scope) {
  if (scope == __memory_scope_sub_group) __scoped_atomic_thread_fence(order, __MEMORY_SCOPE_WVFRNT);
  if (scope == __memory_scope_work_group)
    __scoped_atomic_thread_fence(order, __MEMORY_SCOPE_WRKGRP);
  if (scope == __memory_scope_device) __scoped_atomic_thread_fence(order, __MEMORY_SCOPE_DEVICE);
  if (scope == __memory_scope_all_svm_devices)
    __scoped_atomic_thread_fence(order, __MEMORY_SCOPE_SYSTEM);
}

// atomicInc and atomicDec each declare an intrinsic that LLVM has dropped, and then call it. The
// last argument tells the two uses apart: the declaration becomes an idle one, and the call a
// builtin.
#define __builtin_amdgcn_atomic_inc(address, limit, order, scope, last) \
  __wavekiln_##last(inc, address, limit)
#define __builtin_amdgcn_atomic_dec(address, limit, order, scope, last) \
  __wavekiln_##last(dec, address, limit)
#define __wavekiln_bool(operation, address, limit) __wavekiln_idle_##operation()
#define __wavekiln_false(operation, address, limit) \
  __builtin_amdgcn_atomic_##operation##32(address, limit, __ATOMIC_RELAXED, "agent")

#endif
#endif
