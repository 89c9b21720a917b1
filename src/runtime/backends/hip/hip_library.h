// The vendor's libamdhip64, opened when it is first needed and never closed.
#pragma once

#include <string>

#include "runtime/hip_abi/abi.h"
#include "wavekiln/result.h"

namespace wavekiln::hip {

Diagnostic call_failed(const char* function, Error error);
Diagnostic call_missing(const char* function);

// One function of the library. Calling it gives a Result that names it.
template <class... Parameters>
struct Call {
  const char* name;
  Error (*raw)(Parameters...) = nullptr;

  Result<> operator()(Parameters... arguments) const {
    if (raw == nullptr) return call_missing(name);
    const Error error = raw(arguments...);
    return error == hipSuccess ? Result<>() : call_failed(name, error);
  }
};

struct Library {
  std::string path;

  Call<int*> get_device_count{"hipGetDeviceCount"};
  Call<DeviceProperties*, int> get_device_properties{"hipGetDeviceProperties"};
  Call<int*> get_device{"hipGetDevice"};
  Call<int> set_device{"hipSetDevice"};
  Call<> device_synchronize{"hipDeviceSynchronize"};

  Call<void**, std::size_t> malloc{"hipMalloc"};
  Call<void*> free{"hipFree"};
  Call<void**, std::size_t, unsigned> host_malloc{"hipHostMalloc"};
  Call<void*> host_free{"hipHostFree"};
  Call<void*, std::size_t, unsigned> host_register{"hipHostRegister"};
  Call<void*> host_unregister{"hipHostUnregister"};
  Call<void**, void*, unsigned> host_get_device_pointer{"hipHostGetDevicePointer"};
  Call<void*, const void*, std::size_t, CopyKind, Stream> memcpy_async{"hipMemcpyAsync"};
  Call<void*, std::uint8_t, std::size_t, Stream> memset8_async{"hipMemsetD8Async"};
  Call<void*, std::uint16_t, std::size_t, Stream> memset16_async{"hipMemsetD16Async"};
  Call<void*, int, std::size_t, Stream> memset32_async{"hipMemsetD32Async"};

  Call<Module*, const void*> module_load_data{"hipModuleLoadData"};
  Call<Module> module_unload{"hipModuleUnload"};
  Call<Function*, Module, const char*> module_get_function{"hipModuleGetFunction"};
  Call<void**, std::size_t*, Module, const char*> module_get_global{"hipModuleGetGlobal"};
  Call<Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
       void**, void**>
      module_launch_kernel{"hipModuleLaunchKernel"};

  Call<Stream*, unsigned> stream_create{"hipStreamCreateWithFlags"};
  Call<Stream> stream_destroy{"hipStreamDestroy"};
  Call<Stream> stream_query{"hipStreamQuery"};
  Call<Stream> stream_synchronize{"hipStreamSynchronize"};
  Call<Stream, Event, unsigned> stream_wait_event{"hipStreamWaitEvent"};
  Call<Stream, StreamCallback, void*, unsigned> stream_add_callback{"hipStreamAddCallback"};

  Call<Event*> event_create{"hipEventCreate"};
  Call<Event> event_destroy{"hipEventDestroy"};
  Call<Event, Stream> event_record{"hipEventRecord"};
  Call<Event> event_query{"hipEventQuery"};
  Call<Event> event_synchronize{"hipEventSynchronize"};
  Call<float*, Event, Event> event_elapsed_time{"hipEventElapsedTime"};

  // Older releases lack these.
  Call<Limit, std::size_t> device_set_limit{"hipDeviceSetLimit"};
  Call<Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
       void**>
      module_launch_cooperative{"hipModuleLaunchCooperativeKernel"};
  // hipExtModuleLaunchKernel, by the only name that ROCm 5.2 has for it. Later ones have both.
  Call<Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, std::size_t, Stream,
       void**, void**, Event, Event, unsigned>
      ext_module_launch_kernel{
          "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_"
          "P11ihipEvent_tS6_j"};
};

// Tries $WAVEKILN_HIP_LIBRARY if it is set, else the usual names and places.
Result<const Library*> open_library();

// HIP keeps a current device for each thread, which the caller may be using too.
class OnDevice {
 public:
  OnDevice(const Library* library, int ordinal) : library_(library), ordinal_(ordinal) {
    library->get_device.raw(&earlier_);
    if (earlier_ != ordinal) library->set_device.raw(ordinal);
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() {
    if (earlier_ != ordinal_) library_->set_device.raw(earlier_);
  }

  const Library* operator->() const { return library_; }

 private:
  const Library* library_;
  int ordinal_;
  int earlier_ = 0;
};

// A call through the arrow is made on this device.
struct Context {
  const Library* library;
  int ordinal;

  OnDevice operator->() const { return {library, ordinal}; }
};

}  // namespace wavekiln::hip
