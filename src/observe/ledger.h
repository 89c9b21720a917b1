// The counts by which a command knows that the work was done and watched. Each process keeps its
// own in a shared page of a file, so they are right however it ends.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "wavekiln/result.h"

namespace wavekiln::observe {

template <class Count>
struct LedgerOf {
  Count queued{};    // Launches.
  Count finished{};  // With no fault.
  Count refused{};
  Count allocations{};
  Count has_kernels{};
  Count has_traced{};
  Count findings{};
  // As of the last report that reached its file.
  Count reported_findings{};
  Count reported_finished{};
};

using Ledger = LedgerOf<std::atomic<std::uint64_t>>;

// It stays until the process ends.
Result<Ledger*> open_ledger(const std::string& stem);

// Says that some work went unwatched, and why. It needs no descriptor, and no room for data.
void note_gap(const std::string& folder, std::string_view reason);

// Of all the processes that have used the folder.
struct Totals : LedgerOf<std::uint64_t> {
  std::vector<std::string> gaps;

  static Result<Totals> read(const std::string& folder);
};

}  // namespace wavekiln::observe
