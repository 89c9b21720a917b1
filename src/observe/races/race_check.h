// The process's side of the search for races in device memory: it follows the streams, and checks
// copies, fills and the host. memory_races.h has the kernels' side.
#pragma once

#include "observe/races/history.h"
#include "observe/races/launch_signals.h"

namespace wavekiln::observe {

// A kernel's memory instructions, by the numbers that stamps have for them.
struct AccessSites {
  // Stamp::unknown_site if there are too many.
  u16 number_of(u32 address, const CodeMap& map);

  std::string kernel;
  mutable std::mutex mutex;
  const CodeMap* code = nullptr;
  std::map<u32, u16> numbers;
};

// The access that a stamp of that work stands for. Empty if the module has gone.
std::optional<Witness> witness_of(Stamp stamp, const Work& work);
// "the copy on stream 2, queued at main.hip:12".
std::string to_string(const Work& work);
inline constexpr std::string_view order_the_streams =
    "make one stream wait for the other with an event, or synchronise in between";

class RaceCheck {
 public:
  struct Running {
    std::shared_ptr<Work> work;
    LaunchSignals signals{};
  };

  RaceCheck(Findings& findings, const Allocations& allocations);

  // From now on the host's own accesses are caught. Only one RaceCheck of a process can do that.
  void guard_against_host();

  // For the host's threads.
  static void keep_from_host(const Allocation& allocation);
  // The host, or another process, may use these bytes from now on.
  void share_with_host(u64 address);
  // Until the host knows that the copy has ended.
  void expect_copy(const Submission& copy, u64 to, u64 size);

  // For a stream's own thread. `from` is 0 for a fill.
  void begin(const Submission& submission);
  void check_transfer(const Submission& submission, u64 to, u64 from, u64 size);
  // With `is_followed` false, it is taken to be in order with all other work.
  Result<> run(const Submission& submission, bool is_followed, const Launch& launch,
               const std::function<Result<>()>& run_waves);

  // For the threads that run waves. Null unless the launch is within `run`.
  [[nodiscard]] Running* find(const Launch& launch, const std::shared_ptr<AccessSites>& sites);
  // The host may see what the work has just written, and conclude that it has got so far.
  void tell_host_of(Work& work);
  Histories::Found history_at(u64 address);

  StreamOrder order;
  // Whether several host threads may be running waves. It is never cleared.
  std::atomic<bool> is_threaded = false;

 private:
  struct AwaitedCopy {
    Submission copy;
    Region pages;
  };

  void check_range(const History::User& user);
  void check_lines(const History::User& user, const History& history, Work& launch);
  void report(Finding finding, u64 address);
  void note_touch(u64 address, bool is_write, CallSite by);
  void release_copies(const Clock& known);

  Findings& findings_;
  const Allocations& allocations_;
  Histories histories_;
  std::mutex mutex_;
  std::map<const Launch*, Running> running_;
  std::vector<AwaitedCopy> awaited_;
};

}  // namespace wavekiln::observe
