#include "runtime/backends/hip/hip_stream.h"

#include "runtime/core/grid.h"
#include "support/try.h"

namespace wavekiln::hip {
namespace {

template <class Handle>
Result<bool> is_done(const Call<Handle>& query, Handle handle) {
  const Error error = query.raw(handle);
  if (error != hipSuccess && error != hipErrorNotReady) return call_failed(query.name, error);
  return error == hipSuccess;
}

struct HipEvent final : backend::Event {
  HipEvent(Context context, hip::Event created) : hip(context), event(created) {}
  ~HipEvent() override { hip->event_destroy.raw(event); }

  Result<bool> is_reached() override { return is_done(hip->event_query, event); }
  Result<> synchronize() override { return hip->event_synchronize(event); }

  Result<std::chrono::duration<double>> since(const backend::Event& start) override {
    float milliseconds = 0;
    TRY(hip->event_elapsed_time(&milliseconds, static_cast<const HipEvent&>(start).event, event));
    return {std::chrono::duration<double, std::milli>(milliseconds)};
  }

  Context hip;
  hip::Event event;
};

class HipStream final : public backend::Stream {
 public:
  HipStream(Context hip, hip::Stream stream) : hip_(hip), stream_(stream) {}
  ~HipStream() override { hip_->stream_destroy.raw(stream_); }

  Result<> launch(const backend::Kernel& kernel, const LaunchConfig& config,
                  std::span<const Argument> arguments) override {
    std::vector<void*> values;
    for (const Argument& argument : arguments)
      values.push_back(const_cast<std::byte*>(argument.bytes().data()));
    const auto [grid, block, dynamic_lds, stack_bytes, cooperative, remainder, cluster] = config;
    hip::Function function = static_cast<const HipKernel&>(kernel).function;
    // HIP has one limit for the whole device, which stays for later launches.
    if (stack_bytes != 0) TRY(hip_->device_set_limit(hip::stack_size, stack_bytes));
    if (cooperative) {
      return hip_->module_launch_cooperative(function, grid.x, grid.y, grid.z, block.x, block.y,
                                             block.z, dynamic_lds, stream_, values.data());
    }
    if (has_partial_workgroups(config)) {
      const Dim3 items = workitems_of(config);
      return hip_->ext_module_launch_kernel(function, items.x, items.y, items.z, block.x, block.y,
                                            block.z, dynamic_lds, stream_, values.data(), nullptr,
                                            nullptr, nullptr, 0);
    }
    return hip_->module_launch_kernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                      dynamic_lds, stream_, values.data(), nullptr);
  }

  Result<> copy(void* to, const void* from, std::size_t size) override {
    return hip_->memcpy_async(to, from, size, by_address, stream_);
  }

  Result<> fill(void* to, std::size_t size, ByteView pattern) override {
    const std::byte* value = pattern.data();
    switch (pattern.size()) {
      case 1: return hip_->memset8_async(to, load<std::uint8_t>(value), size, stream_);
      case 2: return hip_->memset16_async(to, load<std::uint16_t>(value), size / 2, stream_);
      default: return hip_->memset32_async(to, load<int>(value), size / 4, stream_);
    }
  }

  Result<> call(std::function<void()> function) override {
    using Task = std::function<void()>;
    const auto run_once = [](hip::Stream, Error, void* task) {
      (*std::unique_ptr<Task>(static_cast<Task*>(task)))();
    };
    auto task = std::make_unique<Task>(std::move(function));
    TRY(hip_->stream_add_callback(stream_, run_once, task.get(), 0));
    std::ignore = task.release();
    return {};
  }

  Result<std::shared_ptr<backend::Event>> record() override {
    hip::Event created = nullptr;
    TRY(hip_->event_create(&created));
    const auto event = std::make_shared<HipEvent>(hip_, created);
    TRY(hip_->event_record(created, stream_));
    return {event};
  }

  Result<> wait(const backend::Event& event) override {
    return hip_->stream_wait_event(stream_, static_cast<const HipEvent&>(event).event, 0);
  }

  Result<bool> is_idle() override { return is_done(hip_->stream_query, stream_); }
  Result<> synchronize() override { return hip_->stream_synchronize(stream_); }

 private:
  Context hip_;
  hip::Stream stream_;
};

}  // namespace

Result<std::shared_ptr<backend::Stream>> create_hip_stream(Context hip) {
  Stream stream = nullptr;
  TRY(hip->stream_create(&stream, non_blocking_stream));
  return {std::make_shared<HipStream>(hip, stream)};
}

}  // namespace wavekiln::hip
