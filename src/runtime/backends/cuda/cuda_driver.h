// NVIDIA's libcuda, opened when it is first needed and never closed. The names and numbers are
// those of cuda.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "wavekiln/result.h"

namespace wavekiln::cuda {

using Code = int;
using Handle = void*;  // Of a context, a module, a function, a stream or an event.

inline constexpr Code success = 0, invalid_value = 1, not_found = 500, not_ready = 600;

Diagnostic call_failed(const char* function, Code code);

// One function of the library. Calling it gives a Result that names it.
template <class... Parameters>
struct Call {
  const char* name;
  Code (*raw)(Parameters...) = nullptr;

  Result<> operator()(Parameters... arguments) const {
    const Code code = raw(arguments...);
    return code == success ? Result<>() : call_failed(name, code);
  }
};

template <class... More>
using LaunchCall = Call<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, Handle, void**, More...>;

struct Driver {
  Call<unsigned> init{"cuInit"};
  Call<Code, const char**> get_error_name{"cuGetErrorName"};
  Call<int*> device_count{"cuDeviceGetCount"};
  Call<char*, int, int> device_name{"cuDeviceGetName"};
  Call<std::size_t*, int> device_memory{"cuDeviceTotalMem_v2"};
  Call<int*, int, int> device_attribute{"cuDeviceGetAttribute"};

  Call<Handle*, int> retain_context{"cuDevicePrimaryCtxRetain"};
  Call<Handle*> get_context{"cuCtxGetCurrent"};
  Call<Handle> set_context{"cuCtxSetCurrent"};
  Call<> synchronize{"cuCtxSynchronize"};
  Call<int, std::size_t> set_limit{"cuCtxSetLimit"};

  Call<void**, std::size_t> allocate{"cuMemAlloc_v2"};
  Call<void*> free{"cuMemFree_v2"};
  Call<void**, std::size_t, unsigned> host_allocate{"cuMemHostAlloc"};
  Call<void*> host_free{"cuMemFreeHost"};
  Call<void*, std::size_t, unsigned> host_register{"cuMemHostRegister_v2"};
  Call<void*> host_unregister{"cuMemHostUnregister"};
  Call<void**, void*, unsigned> host_device_pointer{"cuMemHostGetDevicePointer_v2"};
  Call<void*, const void*, std::size_t, Handle> copy{"cuMemcpyAsync"};
  Call<void*, std::uint8_t, std::size_t, Handle> fill8{"cuMemsetD8Async"};
  Call<void*, std::uint16_t, std::size_t, Handle> fill16{"cuMemsetD16Async"};
  Call<void*, std::uint32_t, std::size_t, Handle> fill32{"cuMemsetD32Async"};

  Call<Handle*, const void*, unsigned, int*, void**> module_load{"cuModuleLoadDataEx"};
  Call<Handle> module_unload{"cuModuleUnload"};
  Call<Handle*, Handle, const char*> get_function{"cuModuleGetFunction"};
  Call<void**, std::size_t*, Handle, const char*> get_global{"cuModuleGetGlobal_v2"};
  Call<int*, int, Handle> function_attribute{"cuFuncGetAttribute"};
  Call<Handle, int, int> set_function_attribute{"cuFuncSetAttribute"};
  LaunchCall<void**> launch{"cuLaunchKernel"};
  LaunchCall<> launch_cooperative{"cuLaunchCooperativeKernel"};

  Call<Handle*, unsigned> stream_create{"cuStreamCreate"};
  Call<Handle> stream_destroy{"cuStreamDestroy_v2"};
  Call<Handle> stream_query{"cuStreamQuery"};
  Call<Handle> stream_synchronize{"cuStreamSynchronize"};
  Call<Handle, Handle, unsigned> stream_wait_event{"cuStreamWaitEvent"};
  Call<Handle, void (*)(void*), void*> launch_host_function{"cuLaunchHostFunc"};

  Call<Handle*, unsigned> event_create{"cuEventCreate"};
  Call<Handle> event_destroy{"cuEventDestroy_v2"};
  Call<Handle, Handle> event_record{"cuEventRecord"};
  Call<Handle> event_query{"cuEventQuery"};
  Call<Handle> event_synchronize{"cuEventSynchronize"};
  Call<float*, Handle, Handle> event_elapsed_time{"cuEventElapsedTime"};
};

// Tries $WAVEKILN_CUDA_LIBRARY if it is set, else libcuda.so.1.
Result<const Driver*> open_driver();

// The driver keeps a current context for each thread, which the caller may be using too.
class InContext {
 public:
  InContext(const Driver* driver, Handle context) : driver_(driver) {
    driver->get_context.raw(&earlier_);
    if (earlier_ == context) {
      earlier_ = nullptr;
    } else {
      driver->set_context.raw(context);
    }
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    if (earlier_ != nullptr) driver_->set_context.raw(earlier_);
  }

  const Driver* operator->() const { return driver_; }

 private:
  const Driver* driver_;
  Handle earlier_ = nullptr;
};

// A call through the arrow is made in this context.
struct Context {
  const Driver* driver;
  Handle handle;

  InContext operator->() const { return {driver, handle}; }
};

}  // namespace wavekiln::cuda
