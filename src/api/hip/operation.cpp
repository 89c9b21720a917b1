#include "api/hip/operation.h"
#include "api/hip/capture.h"
#include "api/hip/graph_memory.h"
#include "api/hip/launch.h"
#include "api/hip/streams.h"
#include "support/bytes.h"

namespace wavekiln::hip {
namespace {

bool is_wide(const ValueOperation& it) {
  return it.kind == ValueOperation::wait_64 || it.kind == ValueOperation::write_64;
}

bool is_wait(const ValueOperation& it) {
  return it.kind == ValueOperation::wait_32 || it.kind == ValueOperation::wait_64;
}

Result<> check_value(Process& process, const ValueOperation& it) {
  const Size size = is_wide(it) ? 8 : 4;
  const auto allocation = process.allocations.holding(it.address);
  const bool is_known = is_wait(it) ? it.test <= ValueOperation::any_bit_clear
                                    : is_wide(it) || it.kind == ValueOperation::write_32;
  if (!allocation || emu::address_of(it.address) % size != 0 || !is_known) {
    return bad_argument(
        "bad-value-operation",
        cat("a stream cannot wait for or write the word at ", hex(emu::address_of(it.address))),
        "give an aligned address that HIP allocated, and one of the four tests");
  }
  TRY(allocation->buffer.slice(allocation->offset_of(it.address), size));
  return {};
}

template <class Word>
void run_on_word(const ValueOperation& it, Word mask) {
  const std::atomic_ref word(*static_cast<Word*>(it.address));
  const auto value = static_cast<Word>(it.value);
  if (!is_wait(it)) {
    note_shared(it.address, sizeof value);
    return word.store(value);
  }
  poll_until([&] {
    const Word seen = word.load() & mask;
    const std::array tests{seen >= value, seen == value, (seen & value) != 0,
                           (~(seen | value) & mask) != 0};
    return tests[it.test];
  });
}

bool is_on_device(const std::optional<Allocation>& it) {
  return it && !it->is_host_memory() && !it->is_managed() && !it->waits_for_transfers;
}

// Whether the call returns only once the work is done. Even a plain copy or fill does not wait if
// the host cannot see its memory, and any copy waits unless a device's memory is at one end and the
// other is known.
Result<bool> waits_for(Process& process, const Operation& operation, Wait wanted) {
  const bool was_asked = wanted != Wait::never;
  if (const auto* copy = std::get_if<Copy>(&operation);
      copy != nullptr && !is_empty(copy->extent)) {
    const auto [from, to] = TRY(check_copy(process, *copy));
    if (!from || !to || process.waits_for_copies) return true;
    if (is_on_device(from) && is_on_device(to)) return was_asked && from->device != to->device;
    return was_asked || (from->is_host_memory() && to->is_host_memory());
  }
  if (const auto* fill = std::get_if<Fill>(&operation)) {
    const auto to = TRY(check_fill(process, *fill));
    const bool is_hidden = to && is_on_device(to) && to->buffer.address() == fill->to;
    return process.waits_for_copies || (was_asked && !is_hidden);
  }
  if (const auto* graph = std::get_if<ChildGraph>(&operation)) {
    for (const Node& node : *graph->nodes) {
      if (node.is_enabled && TRY(waits_for(process, node.operation, Wait::never))) return true;
    }
  }
  return process.waits_for_kernels && std::holds_alternative<Launch>(operation);
}

class Runner {
 public:
  Runner(Process& process, const std::shared_ptr<StreamState>& state)
      : process_(process), state_(state), device_(*state->device), stream_(state->stream) {}

  Result<> run(const Operation& operation) { return std::visit(*this, operation); }

  Result<> operator()(const Launch& launch) {
    const auto function = TRY(find_kernel(process_, device_, launch.function));
    std::vector<Argument> arguments;
    for (const ParameterInfo& parameter : function->kernel.info().parameters) {
      if (!fits(parameter.offset, parameter.size, launch.arguments.bytes().size())) break;
      arguments.emplace_back(launch.arguments.bytes().data() + parameter.offset, parameter.size);
    }
    LaunchConfig config = launch.config;
    // ROCm's limit is for the kernel's own frame too.
    const std::uint32_t frame = function->kernel.info().scratch_bytes;
    config.stack_bytes = std::max<std::uint32_t>(device_.stack_bytes, frame + 1) - frame;
    return stream_.launch_with(function->kernel, config, arguments);
  }

  Result<> operator()(const Copy& given) {
    TRY(check_copy(process_, given));
    if (is_empty(given.extent)) return {};
    const Copy copy = TRY(without_arrays(process_, given));
    for (Size z = 0; z < copy.extent.z; ++z) {
      for (Size y = 0; y < copy.extent.y; ++y) {
        TRY(stream_.copy(row_of(copy.to, copy.extent, y, z), row_of(copy.from, copy.extent, y, z),
                         copy.extent.x));
      }
    }
    return {};
  }

  Result<> operator()(const Fill& fill) {
    const auto allocation = TRY(check_fill(process_, fill));
    if (!allocation) return {};
    const ByteView pattern = std::as_bytes(std::span(&fill.value, 1)).first(fill.element_size);
    for (Size row = 0; row < fill.height; ++row) {
      TRY(process_.allocations.fill(
          device_.number, stream_,
          TRY(allocation->buffer.slice(allocation->offset_of(fill.to) + row * fill.pitch,
                                       extent_of(fill).x)),
          pattern));
    }
    return {};
  }

  Result<> operator()(const HostCall& call) {
    return stream_.call([call] { call.function(call.user_data); });
  }

  // A graph promises only its own order, so its branches may run one after another.
  Result<> operator()(const ChildGraph& child) {
    for (const Node& node : *child.nodes) {
      if (node.is_enabled) TRY(run(node.operation));
    }
    return {};
  }

  Result<> operator()(Nothing /*nothing*/) { return {}; }

  Result<> operator()(const AllocateMemory& it) {
    it.memory->set_in_use(true);
    return {};
  }

  Result<> operator()(const FreeMemory& it) {
    it.memory->set_in_use(false);
    return {};
  }

  Result<> operator()(const Values& values) {
    return stream_.call([values] {
      for (const ValueOperation& it : values.operations) {
        is_wide(it) ? run_on_word(it, values.mask)
                    : run_on_word(it, static_cast<std::uint32_t>(values.mask));
      }
    });
  }

  Result<> operator()(WaitForEvent wait) {
    const auto event = TRY(process_.events.find(wait.event));
    if (const auto shared = event->shared)
      TRY(stream_.call(
          [shared, last = shared->counts().recorded.load()] { shared->wait_for(last); }));
    const auto marker = event->latest();
    if (!marker) return {};
    if (marker->device == &device_) return stream_.wait(marker->event);
    return stream_.call([reached = marker->reached] { reached.wait(); });
  }

  Result<> operator()(RecordEvent record) {
    const auto event = TRY(process_.events.find(record.event));
    if (event->device != device_.number) {
      return bad_argument("bad-handle",
                          cat("the event belongs to device ", event->device,
                              ", and the stream to device ", device_.number),
                          "create the event while the stream's device is current");
    }
    if (const auto shared = event->shared) {
      ++shared->counts().recorded;
      TRY(stream_.call([shared] { ++shared->counts().reached; }));
    }
    std::shared_future<void> reached;
    if (process_.devices.size() > 1) {
      const auto promise = std::make_shared<std::promise<void>>();
      reached = promise->get_future();
      TRY(stream_.call([promise] { promise->set_value(); }));
    }
    const Marker marker{TRY(stream_.record()), &device_, reached};
    const std::scoped_lock lock(event->mutex);
    event->marker = marker;
    event->stream = state_;
    return {};
  }

 private:
  Process& process_;
  const std::shared_ptr<StreamState>& state_;
  DeviceState& device_;
  const wavekiln::Stream& stream_;
};

}  // namespace

Result<> check(Process& process, const Operation& operation) {
  if (const auto* copy = std::get_if<Copy>(&operation)) TRY(check_copy(process, *copy));
  if (const auto* fill = std::get_if<Fill>(&operation)) TRY(check_fill(process, *fill));
  if (const auto* wait = std::get_if<WaitForEvent>(&operation))
    TRY(process.events.find(wait->event));
  if (const auto* record = std::get_if<RecordEvent>(&operation))
    TRY(process.events.find(record->event));
  if (const auto* values = std::get_if<Values>(&operation)) {
    for (const ValueOperation& it : values->operations) TRY(check_value(process, it));
  }
  if (const auto* call = std::get_if<HostCall>(&operation);
      call != nullptr && call->function == nullptr) {
    return bad_argument("bad-address", "the host function is null", "pass one");
  }
  return {};
}

Result<> submit(Process& process, const Operation& operation, Timing timing) {
  const auto state = TRY(find_stream(process, timing.stream));
  TRY(check(process, operation));
  if (timing.wait == Wait::always) TRY(refuse_plain_transfer(process));
  if (TRY(try_to_capture(process, state, operation))) return {};

  if (!std::holds_alternative<WaitForEvent>(operation))
    TRY(wait_for_earlier_streams(process, *state));
  TRY(Runner(process, state).run(operation));
  return TRY(waits_for(process, operation, timing.wait)) ? state->stream.synchronize() : Result<>();
}

}  // namespace wavekiln::hip
