#include "api/hip/operation.h"
#include "api/hip/capture.h"
#include "api/hip/launch.h"
#include "api/hip/streams.h"
#include "support/bytes.h"
#include "support/mapping.h"

namespace wavekiln::hip {
namespace {

// hipMemcpyDeviceToDeviceNoCU.
constexpr int device_to_device_by_engine = 1024;

Diagnostic refuse(std::string rule, std::string message, std::string fix) {
  return {Status::invalid_argument, std::move(rule), std::move(message), std::move(fix)};
}

bool is_empty(Size3 extent) { return extent.x == 0 || extent.y == 0 || extent.z == 0; }

// From the start of the memory. It saturates, so that an absurd size is refused instead of
// wrapping.
Size offset_at(const CopyEnd& end, Size3 within) {
  const auto add = [](Size a, Size b) { return __builtin_elementwise_add_sat(a, b); };
  const auto times = [](Size a, Size b) { return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b; };
  const Size row =
      add(times(add(end.position.z, within.z), end.memory.height), add(end.position.y, within.y));
  return add(times(row, end.memory.pitch), add(end.position.x, within.x));
}

// The allocation that holds the whole extent. Empty for the host's ordinary memory.
Result<std::optional<Allocation>> locate(Process& process, const CopyEnd& end, Size3 extent,
                                         bool is_on_device) {
  const void* start = end.memory.start;
  if (end.array != nullptr) return not_implemented("texture arrays");
  if (start == nullptr)
    return refuse("bad-address", "a copy or fill was given a null pointer", "check its addresses");
  if (!fits(end.position.x, extent.x, end.memory.pitch) && extent.y + extent.z > 2) {
    return refuse("bad-pitch",
                  cat("rows of ", extent.x, " bytes do not fit a pitch of ", end.memory.pitch),
                  "give the width and the pitch in bytes");
  }
  if (auto allocation = process.allocations.holding(start)) {
    TRY(allocation->buffer.slice(allocation->offset_of(start),
                                 offset_at(end, {extent.x, extent.y - 1, extent.z - 1})));
    return allocation;
  }
  if (!is_on_device) return std::optional<Allocation>();
  return refuse("bad-address",
                cat(hex(reinterpret_cast<std::uintptr_t>(start)), " is not device memory"),
                "check the direction of the copy, and that the memory has not been freed");
}

bool is_unmapped(const CopyEnd& end) {
  return accessible_bytes(end.memory.start, 1, /*for_writing=*/false) == 0;
}

// Whether the copy touches memory that is not pinned.
Result<bool> check_copy(Process& process, const Copy& copy) {
  if (is_empty(copy.extent)) return false;
  const int kind =
      static_cast<int>(copy.kind) == device_to_device_by_engine ? device_to_device : copy.kind;
  if (kind < host_to_host || kind > by_address) {
    return refuse("bad-direction", cat("there is no kind of copy ", kind),
                  "use one of hipMemcpyKind's values");
  }
  // ROCm goes by the addresses, and programs get away with naming the opposite direction. Only when
  // neither address is known does the direction show that something is wrong.
  const auto source = TRY(
      locate(process, copy.from, copy.extent, kind == device_to_device && is_unmapped(copy.from)));
  const bool needs_device = kind == device_to_device ? !source || is_unmapped(copy.to)
                                                     : !source && kind == host_to_device;
  const auto destination = TRY(locate(process, copy.to, copy.extent, needs_device));
  if (!destination && kind == device_to_host) TRY(locate(process, copy.from, copy.extent, true));
  return !source || !destination;
}

Size3 extent_of(const Fill& fill) {
  return {std::min(fill.width, SIZE_MAX / 4) * fill.element_size, fill.height, 1};
}

// Empty if there is nothing to fill.
Result<std::optional<Allocation>> check_fill(Process& process, const Fill& fill) {
  const Size3 extent = extent_of(fill);
  if (fill.element_size != 1 && fill.element_size != 2 && fill.element_size != 4) {
    return refuse("bad-pattern", cat("a fill has elements of ", fill.element_size, " bytes"),
                  "use 1, 2 or 4");
  }
  if (is_empty(extent)) return std::optional<Allocation>();
  if (extent.y > 1 && extent.x > fill.pitch) {
    return refuse("out-of-range", "the rows of a fill are wider than their pitch",
                  "give the pitch in bytes");
  }
  return locate(process, {.memory = {fill.to, fill.pitch}}, extent, true);
}

class Runner {
 public:
  Runner(Process& process, const StreamState& state)
      : process_(process), device_(*state.device), stream_(state.stream) {}

  Result<> run(const Operation& operation) { return std::visit(*this, operation); }

  Result<> operator()(const Launch& launch) {
    const auto function = TRY(find_kernel(process_, device_, launch.function));
    std::vector<Argument> arguments;
    for (const ParameterInfo& parameter : function->kernel.info().parameters) {
      if (!fits(parameter.offset, parameter.size, launch.arguments.bytes().size())) break;
      arguments.emplace_back(launch.arguments.bytes().data() + parameter.offset, parameter.size);
    }
    LaunchConfig config = launch.config;
    config.stack_bytes = device_.stack_bytes;
    return stream_.launch_with(function->kernel, config, arguments);
  }

  Result<> operator()(const Copy& copy) {
    TRY(check_copy(process_, copy));
    if (is_empty(copy.extent)) return {};
    for (Size3 at; at.z < copy.extent.z; ++at.z) {
      for (at.y = 0; at.y < copy.extent.y; ++at.y) {
        TRY(stream_.copy(static_cast<std::byte*>(copy.to.memory.start) + offset_at(copy.to, at),
                         static_cast<std::byte*>(copy.from.memory.start) + offset_at(copy.from, at),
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

  Result<> operator()(WaitForEvent wait) {
    const auto marker = TRY(process_.events.find(wait.event))->latest();
    if (!marker) return {};
    if (marker->device == &device_) return stream_.wait(marker->event);
    return stream_.call([reached = marker->reached] { reached.wait(); });
  }

  Result<> operator()(RecordEvent record) {
    const auto event = TRY(process_.events.find(record.event));
    if (event->device != device_.number) {
      return refuse("bad-handle",
                    cat("the event belongs to device ", event->device,
                        ", and the stream to device ", device_.number),
                    "create the event while the stream's device is current");
    }
    Marker marker{TRY(stream_.record()), &device_};
    if (process_.devices.size() > 1) {
      const auto promise = std::make_shared<std::promise<void>>();
      marker.reached = promise->get_future();
      TRY(stream_.call([promise] { promise->set_value(); }));
    }
    const std::scoped_lock lock(event->mutex);
    event->marker = marker;
    return {};
  }

 private:
  Process& process_;
  DeviceState& device_;
  const wavekiln::Stream& stream_;
};

}  // namespace

Copy pitched_copy(void* to, Size to_pitch, const void* from, Size from_pitch, Size width,
                  Size height, CopyKind kind) {
  return {.from = {.memory = {const_cast<void*>(from), from_pitch, width, height}},
          .to = {.memory = {to, to_pitch, width, height}},
          .extent = {width, height, 1},
          .kind = kind};
}

Copy flat_copy(void* to, const void* from, Size size, CopyKind kind) {
  return pitched_copy(to, size, from, size, size, 1, kind);
}

Result<> check(Process& process, const Operation& operation) {
  if (const auto* copy = std::get_if<Copy>(&operation)) TRY(check_copy(process, *copy));
  if (const auto* fill = std::get_if<Fill>(&operation)) TRY(check_fill(process, *fill));
  if (const auto* wait = std::get_if<WaitForEvent>(&operation))
    TRY(process.events.find(wait->event));
  if (const auto* record = std::get_if<RecordEvent>(&operation))
    TRY(process.events.find(record->event));
  if (const auto* call = std::get_if<HostCall>(&operation);
      call != nullptr && call->function == nullptr) {
    return refuse("bad-address", "the host function is null", "pass one");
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
  TRY(Runner(process, *state).run(operation));
  // Callers may reuse memory that is not pinned as soon as the call returns.
  const auto* copy = std::get_if<Copy>(&operation);
  const bool waits =
      timing.wait != Wait::never || (copy != nullptr && TRY(check_copy(process, *copy)));
  return waits ? state->stream.synchronize() : Result<>();
}

}  // namespace wavekiln::hip
