// Advice on managed memory. Every device is as near to it as the host is, so advice that is valid
// has been met, and is only remembered.
#include "api/hip/streams.h"

namespace wavekiln::hip {
namespace {

constexpr int host_number = -1;
constexpr int nowhere = -2;

// hipMemRangeAttribute. They are the keys of the advice too, where a place is its number less
// `nowhere`. Whether each place accesses the memory follows from `accessed_by_first` on.
enum RangeAttribute : std::uint8_t {
  read_mostly = 1,
  preferred_place,
  accessed_by,
  prefetched_to,
  coherence = 100,
  accessed_by_first,
};

struct Pages {
  Pages(const void* start, Size size)
      : first(emu::address_of(start) / emu::page_bytes * emu::page_bytes),
        end(align_up(emu::address_of(start) + size, emu::page_bytes)) {}

  std::uint64_t first;
  std::uint64_t end;
};

bool reaches_pageable(Process& process) {
  return process.current().emulator.memory().reaches_pageable_memory();
}

bool is_within(const Allocation& allocation, const void* start, Size size) {
  return fits(allocation.offset_of(start), size, allocation.buffer.size());
}

Error remember(const void* start, Size size, int place, std::uint64_t key, std::uint64_t value,
               Stream stream, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (start == nullptr || size == 0) return hipErrorInvalidValue;
        TRY(find_stream(process, stream));
        const auto allocation = process.allocations.holding(start);
        if (allocation && !is_within(*allocation, start, size)) return hipErrorInvalidValue;
        if (place != host_number) TRY(process.numbered(place));
        if (!allocation && !is_mapped(start, size)) return hipErrorInvalidValue;
        if (!allocation && key == prefetched_to && place != host_number &&
            !reaches_pageable(process))
          return hipErrorNotSupported;
        const Pages pages(start, size);
        process.allocations.advice.set(pages.first, pages.end, key, value);
        return hipSuccess;
      },
      function);
}

Reply give_attribute(Process& process, std::span<int> out, int attribute, const Pages& pages) {
  const auto kept = [&](int key) {
    return process.allocations.advice.get(pages.first, pages.end, key);
  };
  if (attribute == accessed_by) {
    std::ranges::fill(out, nowhere);
    const int count = static_cast<int>(process.devices.size());
    for (int index = 0; index <= count && !out.empty(); ++index) {
      const int place = index < count ? index : host_number;
      if (kept(accessed_by_first + place - nowhere).value_or(0) == 0) continue;
      out.front() = place;
      out = out.subspan(1);
    }
    return hipSuccess;
  }
  if (out.size() != 1) return hipErrorInvalidValue;
  constexpr int mixed_coherence = 2;
  const auto value =
      static_cast<int>(kept(attribute).value_or(attribute == coherence ? mixed_coherence : 0));
  if (attribute == read_mostly || attribute == coherence) return give(out.data(), value);
  return attribute == preferred_place || attribute == prefetched_to
             ? give(out.data(), value + nowhere)
             : hipErrorInvalidValue;
}

int place_of(Location location) {
  return location.type == Location::on_a_device ? location.device : host_number;
}

}  // namespace

HIP_API Error hipMemAdvise(const void* start, Size size, int advice, int place) {
  switch (advice) {
    case 1:
    case 2: return remember(start, size, host_number, read_mostly, advice == 1 ? 1 : 0, nullptr);
    case 3: return remember(start, size, place, preferred_place, place - nowhere, nullptr);
    case 4: return remember(start, size, place, preferred_place, 0, nullptr);
    case 5:
    case 6:
      return remember(start, size, place, accessed_by_first + place - nowhere, 6 - advice, nullptr);
    case 100:
    case 101: return remember(start, size, place, coherence, 101 - advice, nullptr);
    default: return finish_call(__func__, hipErrorInvalidValue);
  }
}

HIP_API Error hipMemAdvise_v2(const void* start, Size size, int advice, Location location) {
  return hipMemAdvise(start, size, advice, place_of(location));
}

HIP_API Error hipMemPrefetchAsync(const void* start, Size size, int place, Stream stream) {
  return remember(start, size, place, prefetched_to, place - nowhere, stream);
}

HIP_API Error hipMemPrefetchAsync_v2(const void* start, Size size, Location location,
                                     unsigned flags, Stream stream) {
  return flags == 0 ? hipMemPrefetchAsync(start, size, place_of(location), stream)
                    : finish_call(__func__, hipErrorInvalidValue);
}

HIP_API Error hipMemRangeGetAttributes(int* const* outs, const Size* sizes, const int* attributes,
                                       Size count, const void* start, Size size) {
  return device_call([&](Process& process) -> Reply {
    const auto allocation = process.allocations.holding(start);
    if (!outs || !sizes || !attributes || count == 0 || size == 0 ||
        (allocation ? !is_within(*allocation, start, size)
                    : start == nullptr || !reaches_pageable(process)))
      return hipErrorInvalidValue;
    for (Size index = 0; index < count; ++index) {
      if (outs[index] == nullptr || sizes[index] == 0 || sizes[index] % sizeof(int) != 0)
        return hipErrorInvalidValue;
      if (allocation && !allocation->is_managed()) {
        // Of other memory, ROCm says only whether it is coarse-grained.
        if (attributes[index] != coherence) return hipErrorInvalidValue;
        constexpr unsigned not_coherent = 0x8000'0000;
        *outs[index] = int{allocation->is_host_memory() ? (allocation->flags & not_coherent) != 0
                                                        : allocation->flags == 0};
        continue;
      }
      Reply reply = give_attribute(process, {outs[index], sizes[index] / sizeof(int)},
                                   attributes[index], {start, size});
      if (reply.code != hipSuccess) return reply;
    }
    return hipSuccess;
  });
}

HIP_API Error hipMemRangeGetAttribute(int* out, Size out_size, int attribute, const void* start,
                                      Size size) {
  return hipMemRangeGetAttributes(&out, &out_size, &attribute, 1, start, size);
}

HIP_API Error hipStreamAttachMemAsync(Stream stream, void* address, Size size, unsigned flags) {
  return device_call([&](Process& process) -> Reply {
    constexpr unsigned to_this_stream_alone = 4;
    if (address == nullptr) return hipErrorInvalidValue;
    TRY(find_stream(process, stream));
    const auto allocation = process.allocations.holding(address);
    const bool is_whole = allocation ? size == 0 || size == allocation->buffer.size()
                                     : size != 0 && reaches_pageable(process);
    return is_whole && (flags == 1 || flags == 2 ||
                        (flags == to_this_stream_alone && stream != nullptr))
               ? hipSuccess
               : hipErrorInvalidValue;
  });
}

}  // namespace wavekiln::hip
