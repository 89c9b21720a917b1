// What the checkers keep for a workgroup and its waves, and how they report.
#pragma once

#include "observe/access_check.h"
#include "observe/barrier_check.h"
#include "observe/budget.h"
#include "observe/definedness.h"
#include "observe/harms.h"
#include "observe/lds_races.h"
#include "observe/observer.h"
#include "observe/pending_loads.h"
#include "observe/races/memory_races.h"

namespace wavekiln::observe {
class Group;
struct WaveRecord;
}  // namespace wavekiln::observe

struct wavekiln::emu::ObservedWave {
  observe::Group* group = nullptr;
  bool is_traced = false;
  const observe::Site* being_traced = nullptr;  // Until its line is written.
  LaneMask lanes_before = 0;                    // EXEC before that instruction.
  std::string stored;                           // What that line says of its stores.
  observe::Definedness registers;
  observe::PendingLoads loads;
  observe::Spending spending;
  observe::RecentSites recent;
  observe::WaveRecord* record = nullptr;  // If the profiler wants to see this wave.
};

namespace wavekiln::observe {

struct Execution {
  const Site* site = nullptr;
  unsigned wave = 0;
  std::optional<unsigned> lane{};
};

struct Problem {
  std::string what;  // Completes "kernel 'k' ...".
  std::string fix;
  std::optional<u64> address{};  // In device memory.
  std::string other_role{};
  Execution other{};
  std::optional<Witness> other_elsewhere{};  // Instead, if it may be another workgroup's.
  std::string remark{};
};

// `did` is as in "read 4 bytes".
Problem beyond_lds(const Launch& launch, std::string_view did, u64 offset);

class Group final : public GroupObserver {
 public:
  Group(Observer& process, const Launch& observed, KernelSites& sites, std::span<Wave> waves);

  void start(const GroupId& number) override;
  void explain(Diagnostic& report, const Fault& fault, const Wave& wave) override;
  void write_trace(const Wave& wave, bool has_run) const;

  // The problem is put into words only the first time.
  void report(Rule rule, const Execution& at, auto describe) const {
    std::atomic<RepeatCount*>& repeats = at.site->repeats[static_cast<u8>(rule)];
    if (RepeatCount* count = repeats.load(std::memory_order_acquire)) {
      count->fetch_add(1, std::memory_order_relaxed);
    } else {
      repeats.store(&add_finding(rule, at, describe()), std::memory_order_release);
    }
  }

  Observer& observer;
  const Launch& launch;
  GroupId id{};
  AccessCheck memory;
  LdsRaces races;
  std::optional<MemoryRaces> memory_races;
  BarrierCheck barriers;

 private:
  [[nodiscard]] Witness witness(u32 address, unsigned wave, std::optional<unsigned> lane) const;
  void add_allocation(Finding& finding, const Allocation& allocation, u64 address) const;
  [[nodiscard]] RepeatCount& add_finding(Rule rule, const Execution& at,
                                         const Problem& problem) const;

  std::span<Wave> waves_;
  std::unique_ptr<ObservedWave[]> observed_;
};

}  // namespace wavekiln::observe
