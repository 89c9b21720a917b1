// One device reaching the memory of another. Every emulated device may be the peer of every other.
#include "api/hip/operation.h"

namespace wavekiln::hip {
namespace {

Error set_access(int peer, bool is_allowed, Error if_unchanged,
                 const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        const int own = process.current().number;
        if (TRY(process.numbered(peer))->number == own) return hipErrorInvalidDevice;
        return process.allocations.set_peer_access(own, peer, is_allowed) ? hipSuccess
                                                                          : if_unchanged;
      },
      function);
}

template <class Body>
Error pair_call(int first, int second, Body body, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        return process.numbered(first) && process.numbered(second) ? Reply(body(process))
                                                                   : hipErrorInvalidDevice;
      },
      function);
}

}  // namespace

HIP_API Error hipDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return pair_call(device, peer,
                   [&](Process&) { return give(can_access, device != peer ? 1 : 0); });
}

HIP_API Error hipDeviceGetP2PAttribute(int* value, int attribute, int device, int peer) {
  // The link's rank, and whether it carries accesses, atomics and texture arrays.
  constexpr std::array answers{0, 1, 1, 0};
  return pair_call(device, peer, [&](Process&) -> Reply {
    if (device == peer) return hipErrorInvalidDevice;
    return attribute >= 0 && attribute < std::ssize(answers) ? give(value, answers[attribute])
                                                             : hipErrorInvalidValue;
  });
}

HIP_API Error hipExtGetLinkTypeAndHopCount(int device, int peer, unsigned* type, unsigned* hops) {
  if (type == nullptr || device == peer || device < 0 || peer < 0)
    return finish_call(__func__, hipErrorInvalidValue);
  return pair_call(device, peer, [&](Process&) {
    constexpr unsigned pci_express = 2;
    *type = pci_express;
    return give(hops, 1);
  });
}

HIP_API Error hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  return flags == 0 ? set_access(peer, true, hipErrorPeerAccessAlreadyEnabled)
                    : finish_call(__func__, hipErrorInvalidValue);
}

HIP_API Error hipDeviceDisablePeerAccess(int peer) {
  return set_access(peer, false, hipErrorPeerAccessNotEnabled);
}

HIP_API Error hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, Size size) {
  return pair_call(to_device, from_device, [&](Process& process) -> Reply {
    // It comes after the work of both devices, whichever is current.
    for (const int number : {to_device, from_device})
      TRY(process.devices[number].device.synchronize());
    return submit(process, flat_copy(to, from, size, device_to_device), {});
  });
}

HIP_API Error hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                 Size size, Stream stream) {
  return pair_call(to_device, from_device, [&](Process& process) {
    return submit(process, flat_copy(to, from, size, device_to_device), queued_on(stream));
  });
}

}  // namespace wavekiln::hip
