// Memory and events that another process can open.
#include <unistd.h>

#include "api/hip/streams.h"

namespace wavekiln::hip {
namespace {

// hipIpcMemHandle_t and hipIpcEventHandle_t.
struct SharedHandle {
  emu::SharedPages::Ticket ticket;
  std::uint64_t offset = 0;
  std::array<char, 40> unused{};
};
static_assert(sizeof(SharedHandle) == 64);

}  // namespace

HIP_API Error hipIpcGetMemHandle(void* out, void* address) {
  return device_call([&](Process& process) -> Reply {
    auto allocation = process.allocations.holding(address);
    if (out == nullptr || !allocation || allocation->kind != Allocation::Kind::device)
      return hipErrorInvalidValue;
    const Buffer& buffer = allocation->buffer;
    if (!allocation->shared) {
      process.drain();
      note_shared(buffer.address(), buffer.size());
      allocation->shared = std::make_shared<emu::SharedPages>(
          TRY(emu::SharedPages::take_over(emu::address_of(buffer.address()), buffer.size())));
      process.allocations.add(*allocation);
    }
    store(out, SharedHandle{allocation->shared->ticket(), allocation->offset_of(address)});
    return hipSuccess;
  });
}

HIP_API Error hipIpcOpenMemHandle(void** address, SharedHandle handle, unsigned flags) {
  return device_call([&](Process& process) -> Reply {
    constexpr unsigned enables_peer_access = 1;
    if (address == nullptr || flags != enables_peer_access) return hipErrorInvalidValue;
    if (handle.ticket.process == getpid()) return hipErrorInvalidContext;
    DeviceState& device = process.current();
    const Buffer buffer = TRY(device.emulator.attach(TRY(emu::SharedPages::open(handle.ticket))));
    void* start = TRY(buffer.slice(handle.offset, 0)).address();
    process.allocations.add({buffer, Allocation::Kind::attached, device.number});
    return give(address, start);
  });
}

HIP_API Error hipIpcCloseMemHandle(void* address) {
  return device_call([&](Process& process) {
    const auto allocation = process.allocations.holding(address);
    if (!allocation || allocation->kind != Allocation::Kind::attached) return hipErrorInvalidValue;
    process.allocations.remove(allocation->buffer.address());
    return hipSuccess;
  });
}

HIP_API Error hipIpcGetEventHandle(void* out, Event event) {
  return device_call([&](Process& process) -> Reply {
    if (out == nullptr || event == nullptr) return hipErrorInvalidValue;
    const auto state = TRY(process.events.find(event));
    if (!state->shared) return hipErrorInvalidConfiguration;
    store(out, SharedHandle{state->shared->pages.ticket()});
    return hipSuccess;
  });
}

HIP_API Error hipIpcOpenEventHandle(Event* event, SharedHandle handle) {
  return device_call([&](Process& process) -> Reply {
    if (event == nullptr) return hipErrorInvalidValue;
    if (handle.ticket.process == getpid()) return hipErrorInvalidContext;
    const auto state = std::make_shared<EventState>(process.current().number, /*timed=*/false);
    state->shared = TRY(SharedEvent::in(TRY(emu::SharedPages::open(handle.ticket))));
    return give(event, process.events.add(state));
  });
}

}  // namespace wavekiln::hip
