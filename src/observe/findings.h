// What the checkers have found in this process, with repeats folded.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "emu/dispatch/observer.h"
#include "support/known_findings.h"

namespace wavekiln::observe {

using namespace emu;

enum class Rule : u8 {
  out_of_bounds,
  use_after_free,
  uninitialised_register,
  uninitialised_lds,
  uninitialised_memory,
  missing_wait,
  lds_race,
  memory_race,
  stream_race,
  host_race,
  host_access,
  divergent_barrier,
  hazard,
  argument_overrun,
  missing_id,
  scratch_overflow,
  wave_size,
  leak,
  refused_call,
};

inline constexpr std::array<std::string_view, 19> rule_names{"out-of-bounds",
                                                             "use-after-free",
                                                             "uninitialised-register",
                                                             "uninitialised-lds",
                                                             "uninitialised-memory",
                                                             "missing-wait",
                                                             "lds-race",
                                                             "memory-race",
                                                             "stream-race",
                                                             "host-race",
                                                             "host-access",
                                                             "divergent-barrier",
                                                             "hazard",
                                                             "argument-overrun",
                                                             "missing-id",
                                                             "scratch-overflow",
                                                             "wave-size",
                                                             "leak",
                                                             "refused-call"};

inline std::string name_of(Rule rule) { return std::string(rule_names[static_cast<u8>(rule)]); }

// One execution of an instruction.
struct Witness {
  std::string kernel;
  std::string instruction;  // With its place in the function.
  SourceLocation location;
  GroupId workgroup{};
  unsigned wave = 0;
  std::optional<unsigned> lane{};
};

struct AllocationFacts {
  u64 number = 0;
  u64 address = 0;
  u64 size = 0;
  std::optional<i64> offset{};  // Of the access.
  std::string argument{};       // That points into it.
  std::string made_at{};
  std::string freed_at{};
};

struct Finding {
  Diagnostic diagnostic;
  std::optional<Witness> at{};
  std::optional<Witness> other{};
  std::optional<AllocationFacts> allocation{};

  // For a baseline. It stays the same when code moves.
  [[nodiscard]] std::string fingerprint() const;
};

using RepeatCount = std::atomic<u64>;

class Findings {
 public:
  struct Entry {
    Finding first;
    RepeatCount count = 0;
  };

  enum class Printed : bool { here, by_caller };

  // `on_new` is called for each finding that is not a repeat. With none, nothing is printed either.
  Findings(KnownFindings known, std::function<void()> on_new);

  // Gives the count that its repeats have to raise.
  RepeatCount& add(Finding finding, Printed printed = Printed::here);
  void for_each(const std::function<void(const Entry&)>& visit) const;

 private:
  KnownFindings known_;
  KnownFindings::Tally met_;
  std::function<void()> on_new_;
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  std::map<std::string, RepeatCount*> by_cause_;
  RepeatCount ignored_ = 0;
};

// "kernel.hip:12:5".
std::string to_string(const SourceLocation& location);
// Its instruction, workgroup, wave and line.
std::string to_string(const Witness& witness);

}  // namespace wavekiln::observe
