// With -fgpu-default-stream=per-thread, HIP's headers call these twins, for which the null stream
// is the calling thread's own.
#include "api/hip/capture.h"
#include "api/hip/streams.h"

namespace wavekiln::hip {

#define HIP_PER_THREAD(name, parameters, arguments) \
  HIP_API Error name parameters;                    \
  HIP_API Error name##_spt parameters {             \
    const PerThreadDefault scope;                   \
    return name arguments;                          \
  }

// clang-format off
HIP_PER_THREAD(hipMemcpy, (void* to, const void* from, Size size, CopyKind kind),
    (to, from, size, kind))
HIP_PER_THREAD(hipMemcpyAsync, (void* to, const void* from, Size size, CopyKind kind, Stream
    stream),
    (to, from, size, kind, stream))
HIP_PER_THREAD(hipMemcpy2D, (void* to, Size to_pitch, const void* from, Size from_pitch, Size width,
    Size height, CopyKind kind),
    (to, to_pitch, from, from_pitch, width, height, kind))
HIP_PER_THREAD(hipMemcpy2DAsync, (void* to, Size to_pitch, const void* from, Size from_pitch, Size
    width, Size height, CopyKind kind, Stream stream),
    (to, to_pitch, from, from_pitch, width, height, kind, stream))
HIP_PER_THREAD(hipMemcpy3D, (const Copy* copy),
    (copy))
HIP_PER_THREAD(hipMemcpy3DAsync, (const Copy* copy, Stream stream),
    (copy, stream))
HIP_PER_THREAD(hipMemcpy2DToArray, (const void* array, Size x, Size y, const void* from, Size pitch,
    Size width, Size height, CopyKind kind),
    (array, x, y, from, pitch, width, height, kind))
HIP_PER_THREAD(hipMemcpy2DToArrayAsync, (const void* array, Size x, Size y, const void* from, Size
    pitch, Size width, Size height, CopyKind kind, Stream stream),
    (array, x, y, from, pitch, width, height, kind, stream))
HIP_PER_THREAD(hipMemcpy2DFromArray, (void* to, Size pitch, const void* array, Size x, Size y, Size
    width, Size height, CopyKind kind),
    (to, pitch, array, x, y, width, height, kind))
HIP_PER_THREAD(hipMemcpy2DFromArrayAsync, (void* to, Size pitch, const void* array, Size x, Size y,
    Size width, Size height, CopyKind kind, Stream stream),
    (to, pitch, array, x, y, width, height, kind, stream))
HIP_PER_THREAD(hipMemcpyFromArray, (void* to, const void* array, Size x, Size y, Size size, CopyKind
    kind),
    (to, array, x, y, size, kind))
HIP_PER_THREAD(hipMemcpyToSymbol, (const void* symbol, const void* from, Size size, Size offset,
    CopyKind kind),
    (symbol, from, size, offset, kind))
HIP_PER_THREAD(hipMemcpyToSymbolAsync, (const void* symbol, const void* from, Size size, Size
    offset, CopyKind kind, Stream stream),
    (symbol, from, size, offset, kind, stream))
HIP_PER_THREAD(hipMemcpyFromSymbol, (void* to, const void* symbol, Size size, Size offset, CopyKind
    kind),
    (to, symbol, size, offset, kind))
HIP_PER_THREAD(hipMemcpyFromSymbolAsync, (void* to, const void* symbol, Size size, Size offset,
    CopyKind kind, Stream stream),
    (to, symbol, size, offset, kind, stream))
HIP_PER_THREAD(hipMemset, (void* to, int value, Size size),
    (to, value, size))
HIP_PER_THREAD(hipMemsetAsync, (void* to, int value, Size size, Stream stream),
    (to, value, size, stream))
HIP_PER_THREAD(hipMemset2D, (void* to, Size pitch, int value, Size width, Size height),
    (to, pitch, value, width, height))
HIP_PER_THREAD(hipMemset2DAsync, (void* to, Size pitch, int value, Size width, Size height, Stream
    stream),
    (to, pitch, value, width, height, stream))
HIP_PER_THREAD(hipMemset3D, (Pitched to, int value, Size3 extent),
    (to, value, extent))
HIP_PER_THREAD(hipMemset3DAsync, (Pitched to, int value, Size3 extent, Stream stream),
    (to, value, extent, stream))
HIP_PER_THREAD(hipLaunchKernel, (const void* kernel, Dim3 grid, Dim3 block, void** pointers, Size
    shared_size, Stream stream),
    (kernel, grid, block, pointers, shared_size, stream))
HIP_PER_THREAD(hipLaunchCooperativeKernel, (const void* kernel, Dim3 grid, Dim3 block, void**
    pointers, unsigned shared_size, Stream stream),
    (kernel, grid, block, pointers, shared_size, stream))
HIP_PER_THREAD(hipLaunchHostFunc, (Stream stream, HostFunction function, void* user_data),
    (stream, function, user_data))
HIP_PER_THREAD(hipEventRecord, (Event event, Stream stream),
    (event, stream))
HIP_PER_THREAD(hipGraphLaunch, (GraphExec executable, Stream stream),
    (executable, stream))
HIP_PER_THREAD(hipStreamAddCallback, (Stream stream, StreamCallback callback, void* user_data,
    unsigned flags),
    (stream, callback, user_data, flags))
HIP_PER_THREAD(hipStreamGetFlags, (Stream stream, unsigned* flags),
    (stream, flags))
HIP_PER_THREAD(hipStreamGetPriority, (Stream stream, int* priority),
    (stream, priority))
HIP_PER_THREAD(hipStreamQuery, (Stream stream),
    (stream))
HIP_PER_THREAD(hipStreamSynchronize, (Stream stream),
    (stream))
HIP_PER_THREAD(hipStreamWaitEvent, (Stream stream, Event event, unsigned flags),
    (stream, event, flags))
HIP_PER_THREAD(hipStreamBeginCapture, (Stream stream, CaptureMode mode),
    (stream, mode))
HIP_PER_THREAD(hipStreamEndCapture, (Stream stream, Graph* graph),
    (stream, graph))
HIP_PER_THREAD(hipStreamIsCapturing, (Stream stream, int* status),
    (stream, status))
HIP_PER_THREAD(hipStreamGetCaptureInfo, (Stream stream, int* status, std::uint64_t* id),
    (stream, status, id))
HIP_PER_THREAD(hipStreamGetCaptureInfo_v2, (Stream stream, int* status, std::uint64_t* id, Graph*
    graph, const GraphNode** nodes, Size* count),
    (stream, status, id, graph, nodes, count))
// clang-format on

}  // namespace wavekiln::hip
