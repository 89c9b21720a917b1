#include "runtime/backends/cuda/cuda_stream.h"

#include "runtime/core/grid.h"
#include "support/per_thread.h"
#include "support/try.h"

namespace wavekiln::cuda {
namespace {

constexpr unsigned non_blocking = 1;
constexpr int stack_limit = 0;

Result<bool> is_done(const Call<Handle>& query, Handle handle) {
  const Code code = query.raw(handle);
  if (code != success && code != not_ready) return call_failed(query.name, code);
  return code == success;
}

struct CudaEvent final : backend::Event {
  CudaEvent(Context context, Handle created) : cuda(context), event(created) {}
  ~CudaEvent() override { cuda->event_destroy.raw(event); }

  Result<bool> is_reached() override { return is_done(cuda->event_query, event); }
  Result<> synchronize() override { return cuda->event_synchronize(event); }

  Result<std::chrono::duration<double>> since(const Event& start) override {
    float milliseconds = 0;
    TRY(cuda->event_elapsed_time(&milliseconds, static_cast<const CudaEvent&>(start).event, event));
    return {std::chrono::duration<double, std::milli>(milliseconds)};
  }

  Context cuda;
  Handle event;
};

class CudaStream final : public backend::Stream {
 public:
  CudaStream(Context cuda, Handle stream) : cuda_(cuda), stream_(stream) {}
  ~CudaStream() override {
    cuda_->stream_synchronize.raw(stream_);
    cuda_->stream_destroy.raw(stream_);
  }

  Result<> launch(const backend::Kernel& kernel, const LaunchConfig& config,
                  std::span<const Argument> arguments) override {
    auto& values = per_thread<std::vector<void*>>();
    values.clear();
    for (const Argument& argument : arguments)
      values.push_back(const_cast<std::byte*>(argument.bytes().data()));
    const auto [grid, block, shared_bytes, stack_bytes, cooperative, remainder, cluster] = config;
    if (has_partial_workgroups(config)) {
      return Diagnostic{Status::not_supported, "partial-workgroup",
                        "NVIDIA's cards cannot launch a partial workgroup",
                        "launch whole blocks, and test the index in the kernel"};
    }
    Handle function = static_cast<const CudaKernel&>(kernel).function;
    // There is one limit for the whole device, which stays for later launches.
    if (stack_bytes != 0) TRY(cuda_->set_limit(stack_limit, stack_bytes));
    if (cooperative) {
      return cuda_->launch_cooperative(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                       shared_bytes, stream_, values.data());
    }
    return cuda_->launch(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes,
                         stream_, values.data(), nullptr);
  }

  Result<> copy(void* to, const void* from, std::size_t size) override {
    return cuda_->copy(to, from, size, stream_);
  }

  Result<> fill(void* to, std::size_t size, ByteView pattern) override {
    const std::byte* value = pattern.data();
    if (pattern.size() == 1) return cuda_->fill8(to, load<std::uint8_t>(value), size, stream_);
    if (pattern.size() == 2)
      return cuda_->fill16(to, load<std::uint16_t>(value), size / 2, stream_);
    return cuda_->fill32(to, load<std::uint32_t>(value), size / 4, stream_);
  }

  Result<> call(std::function<void()> function) override {
    using Task = std::function<void()>;
    const auto run_once = [](void* task) { (*std::unique_ptr<Task>(static_cast<Task*>(task)))(); };
    auto task = std::make_unique<Task>(std::move(function));
    TRY(cuda_->launch_host_function(stream_, run_once, task.get()));
    std::ignore = task.release();
    return {};
  }

  Result<std::shared_ptr<backend::Event>> record() override {
    Handle created = nullptr;
    TRY(cuda_->event_create(&created, 0));
    const auto event = std::make_shared<CudaEvent>(cuda_, created);
    TRY(cuda_->event_record(created, stream_));
    return {event};
  }

  Result<> wait(const backend::Event& event) override {
    return cuda_->stream_wait_event(stream_, static_cast<const CudaEvent&>(event).event, 0);
  }

  Result<bool> is_idle() override { return is_done(cuda_->stream_query, stream_); }
  Result<> synchronize() override { return cuda_->stream_synchronize(stream_); }

 private:
  Context cuda_;
  Handle stream_;
};

}  // namespace

Result<std::shared_ptr<backend::Stream>> create_cuda_stream(Context cuda) {
  Handle stream = nullptr;
  TRY(cuda->stream_create(&stream, non_blocking));
  return {std::make_shared<CudaStream>(cuda, stream)};
}

}  // namespace wavekiln::cuda
