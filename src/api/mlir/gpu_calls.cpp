// The functions that MLIR's gpu-to-llvm calls, with the signatures of its CUDA and ROCm wrappers.
#include <mlir/ExecutionEngine/CRunnerUtils.h>

#include <algorithm>

#include "api/mlir/program_state.h"
#include "support/bytes.h"
#include "support/per_thread.h"
#include "support/text.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace wavekiln::mgpu {
namespace {

ProgramState& state() { return ProgramState::get(); }

Dim3 dimensions(std::intptr_t x, std::intptr_t y, std::intptr_t z) {
  // One that is out of range stays too large, to be refused.
  const auto narrow = [](std::uintptr_t size) {
    return static_cast<std::uint32_t>(std::min<std::uintptr_t>(size, UINT32_MAX));
  };
  return {narrow(x), narrow(y), narrow(z)};
}

template <class T>
void fill(void* to, T value, std::size_t count, Token* stream) {
  if (count == 0) return;
  must(state().stream_of(stream).fill(state().part_at(to, count * sizeof value),
                                      std::as_bytes(std::span(&value, 1))));
}

// From its lowest element to its highest, whatever its strides are.
std::span<char> extent_of(std::int64_t rank, void* descriptor, std::int64_t element_bytes) {
  const DynamicMemRefType<char> view(UnrankedMemRefType<char>{rank, descriptor});
  std::int64_t first = view.offset;
  std::int64_t last = view.offset;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (view.sizes[axis] == 0) return {};
    (view.strides[axis] < 0 ? first : last) += (view.sizes[axis] - 1) * view.strides[axis];
  }
  return {view.data + first * element_bytes, view.data + (last + 1) * element_bytes};
}

template <class T>
StridedMemRefType<T, 1> on_device(T* data, std::int64_t offset, std::int64_t size,
                                  std::int64_t stride) {
  T* address = static_cast<T*>(state().part_at(data + offset, 0).address()) - offset;
  return {address, address, offset, {size}, {stride}};
}

}  // namespace

extern "C" {

LoadedModule* mgpuModuleLoad(const std::byte* image, std::size_t size) {
  return new LoadedModule(
      must(ProgramState::get({image, size}).device().load({image, size}, "the program")));
}

LoadedModule* mgpuModuleLoadJIT(const char* text, int /*opt_level*/) {
  const ByteView image = as_bytes(text);
  return mgpuModuleLoad(image.data(), image.size());
}

void mgpuModuleUnload(LoadedModule* module) {
  if (!state().has_ended()) delete module;
}

const Kernel* mgpuModuleGetFunction(LoadedModule* module, const char* name) {
  return &module->kernel(name);
}

void mgpuLaunchKernel(const Kernel* kernel, std::intptr_t grid_x, std::intptr_t grid_y,
                      std::intptr_t grid_z, std::intptr_t block_x, std::intptr_t block_y,
                      std::intptr_t block_z, std::uint32_t shared_bytes, Token* stream,
                      void** values, void** /*extra*/, std::size_t count) {
  // The kernel's sizes count: with a 32-bit index there, the host still passes 64 bits.
  const std::vector<ParameterInfo>& parameters = kernel->info().parameters;
  auto& arguments = per_thread<std::vector<Argument>>();
  arguments.clear();
  for (std::size_t index = 0; index < count; ++index)
    arguments.emplace_back(values[index], index < parameters.size() ? parameters[index].size : 0);
  const LaunchConfig config{dimensions(grid_x, grid_y, grid_z),
                            dimensions(block_x, block_y, block_z), shared_bytes};
  must(state().stream_of(stream).launch_with(*kernel, config, arguments));
}

Token* mgpuStreamCreate() { return &state().take_token(); }
void mgpuStreamDestroy(Token* stream) { state().give_back(*stream); }

void mgpuStreamSynchronize(Token* token) {
  must(token != nullptr && token->event ? token->event->synchronize()
                                        : state().stream_of(token).synchronize());
}

void mgpuStreamWaitEvent(Token* stream, Token* token) {
  const Event event = token->event ? *token->event : must(state().stream_of(token).record());
  must(state().stream_of(stream).wait(event));
}

Token* mgpuEventCreate() { return mgpuStreamCreate(); }
void mgpuEventSynchronize(Token* event) { mgpuStreamSynchronize(event); }
void mgpuEventRecord(Token* event, Token* stream) {
  event->event = must(state().stream_of(stream).record());
}

// What MLIR takes for an event may be a stream that is still in use.
void mgpuEventDestroy(Token* token) {
  if (token->event) state().give_back(*token);
}

void* mgpuMemAlloc(std::uint64_t size, Token* /*stream*/, bool is_host_shared) {
  return state().allocate(size, is_host_shared ? MemoryKind::host : MemoryKind::device);
}

void mgpuMemFree(void* address, Token* /*stream*/) { state().free(address); }

void mgpuMemcpy(void* to, const void* from, std::size_t size, Token* stream) {
  const Stream& queue = state().stream_of(stream);
  must(queue.copy(to, from, size));
  // As with HIP, the host may use its ordinary memory as soon as this returns.
  if (!state().buffer_at(to) || !state().buffer_at(from)) must(queue.synchronize());
}

void mgpuMemset16(void* to, std::uint16_t value, std::size_t count, Token* stream) {
  fill(to, value, count, stream);
}
void mgpuMemset32(void* to, std::uint32_t value, std::size_t count, Token* stream) {
  fill(to, value, count, stream);
}

void mgpuMemHostRegister(void* address, std::uint64_t size) {
  state().register_memory(address, size);
}
void mgpuMemHostUnregister(void* address) { state().unregister_memory(address); }

void mgpuMemHostRegisterMemRef(std::int64_t rank, void* descriptor, std::int64_t element_bytes) {
  const std::span<char> bytes = extent_of(rank, descriptor, element_bytes);
  state().register_memory(bytes.data(), bytes.size());
}

void mgpuMemHostUnregisterMemRef(std::int64_t rank, void* descriptor, std::int64_t element_bytes) {
  state().unregister_memory(extent_of(rank, descriptor, element_bytes).data());
}

// They are called as MLIR functions, so each memref comes as its fields.
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"

StridedMemRefType<float, 1> mgpuMemGetDeviceMemRef1dFloat(float* /*allocated*/, float* data,
                                                          std::int64_t offset, std::int64_t size,
                                                          std::int64_t stride) {
  return on_device(data, offset, size, stride);
}

StridedMemRefType<std::int32_t, 1> mgpuMemGetDeviceMemRef1dInt32(std::int32_t* /*allocated*/,
                                                                 std::int32_t* data,
                                                                 std::int64_t offset,
                                                                 std::int64_t size,
                                                                 std::int64_t stride) {
  return on_device(data, offset, size, stride);
}

void mgpuSetDefaultDevice(std::int32_t number) {
  if (number == 0) return;
  fail({Status::not_supported, "unsupported-call",
        cat("mgpuSetDefaultDevice cannot choose device ", number, ": a program has only one"),
        "choose it with --device or WAVEKILN_DEVICE"});
}

}  // extern "C"
}  // namespace wavekiln::mgpu
// NOLINTEND(readability-identifier-naming)
