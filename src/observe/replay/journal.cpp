#include "observe/replay/journal.h"

namespace wavekiln::observe {

Journal::Journal(const DeviceMemory& memory, const Launch& launch) {
  for (const ArgumentMetadata& argument : launch.kernel().metadata.arguments) {
    if (argument.kind != "hidden_hostcall_buffer") continue;
    const auto address = load<u64>(pointer_to(launch.arguments().base + argument.offset));
    hostcall_buffer_ = memory.region_before(address).value_or(Region());
  }
}

void Journal::save(u64 address, u64 size) {
  for (const u64 end = address + size; address < end;) {
    const u64 offset = address % page_bytes;
    if (latest_ == nullptr || latest_->first != address - offset)
      latest_ = &*pages_.try_emplace(address - offset).first;
    Page& page = latest_->second;
    const u64 count = std::min(end - address, 64 - offset % 64);
    const u64 touched = first_lanes(count) << offset % 64;
    u64& is_saved = page.is_saved[offset / 64];
    if ((touched & is_saved) == 0) {
      std::memcpy(&page.old[offset], pointer_to(address), count);
    } else {
      for_each_lane_in(touched & ~is_saved, [&](unsigned byte) {
        page.old[offset / 64 * 64 + byte] = *pointer_to(address / 64 * 64 + byte);
      });
    }
    is_saved |= touched;
    address += count;
  }
}

void Journal::note_store(const Wave& wave, const Footprint& footprint) {
  // A workgroup starts afresh with these.
  const auto is_own = [&](u64 address) {
    return wave.memory.lds.holds(address, 0) || wave.memory.scratch.holds(address, 0);
  };
  if (footprint.has_runs() && wave.access.pattern != Access::Pattern::scattered) {
    const Extent extent = footprint.extent();
    if (!is_own(extent.first)) save(extent.first, extent.end - extent.first);
    return;
  }
  footprint.for_each_piece([&](const Piece& piece) {
    if (!piece.is_in_range || is_own(piece.address)) return;
    save(piece.address, piece.size);
    save(piece.rest_address, piece.rest_size);
  });
}

bool Journal::call_host(const InterruptHandler& handler) {
  if (calls_ == answers_.size()) {
    // The host answers in the pages in which it was asked.
    std::map<u64, PageBytes> asked;
    for (auto page = pages_.lower_bound(hostcall_buffer_.base);
         page != pages_.end() && hostcall_buffer_.holds(page->first, page_bytes); ++page) {
      asked[page->first] = load<PageBytes>(pointer_to(page->first));
    }
    Answer answer{.has_freed = handler()};
    for (const auto& [page, before] : asked) {
      for (u64 offset = 0; offset < page_bytes; ++offset) {
        std::byte& now = *pointer_to(page + offset);
        if (now != before[offset])
          answer.changes.emplace_back(page + offset, std::exchange(now, before[offset]));
      }
    }
    is_complete_ &= !answer.changes.empty();
    answers_.push_back(std::move(answer));
  }
  const Answer& answer = answers_[calls_++];
  for (const auto [address, value] : answer.changes) {
    save(address, 1);
    *pointer_to(address) = value;
  }
  return answer.has_freed;
}

void Journal::undo() {
  calls_ = 0;
  for (const auto& [base, page] : pages_) {
    // The kernel may have freed it.
    const bool is_there = is_mapped(pointer_to(base), page_bytes);
    for (u64 line = 0; is_there && line < page.is_saved.size(); ++line) {
      for_each_lane_in(page.is_saved[line], [&](unsigned byte) {
        *pointer_to(base + 64 * line + byte) = page.old[64 * line + byte];
      });
    }
  }
}

}  // namespace wavekiln::observe
