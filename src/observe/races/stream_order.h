// Which launches, copies and fills the program has put in order, whatever order they ran in.
//
// Everything that is queued takes its stream's next *ticket*. A *clock* holds, for each stream, the
// last ticket that is known to have ended. A stream's clock grows when it waits for an event, and
// the host's when it synchronises. What the host knew when it queued something is known to that
// too. The host has one clock, since its threads may tell each other anything.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "emu/dispatch/launch.h"
#include "observe/call_site.h"

namespace wavekiln::observe {

using namespace emu;

struct AccessSites;

struct Ticket {
  unsigned stream = 0;
  u64 number = 0;
};

struct Clock {
  [[nodiscard]] bool knows(const Ticket& ticket) const {
    const auto found = last.find(ticket.stream);
    return found != last.end() && found->second >= ticket.number;
  }

  std::map<unsigned, u64> last;
};

struct Submission {
  Ticket ticket;
  std::shared_ptr<const Clock> known_to_host;
  CallSite made_at;
};

// A launch, a copy or a fill that has begun. Each of its waves has a *serial* number, which counts
// on from one work to the next. A copy or a fill has one.
struct Work {
  [[nodiscard]] bool has(u64 serial) const { return serial - first_serial < serial_count; }

  std::string_view kind;  // "launch", "copy" or "fill".
  Ticket ticket;
  CallSite queued_at;
  Clock after;
  u64 first_serial = 0;
  u64 serial_count = 1;
  u64 floor = 0;  // Every serial below this is of an earlier work.

  // A kernel that polls memory which others write may have waited for anything.
  std::atomic<bool> has_listened = false;
  std::atomic<bool> has_told_host = false;

  // For a launch.
  std::weak_ptr<const AccessSites> sites;
  GroupId grid{};
  unsigned waves_per_group = 1;
};

// Whether one of the two comes before the other.
bool are_ordered(const Work& one, const Work& other);

class StreamOrder {
 public:
  // It is called whenever the host's clock has grown.
  explicit StreamOrder(std::function<void(const Clock&)> on_host_learns)
      : on_host_learns_(std::move(on_host_learns)) {}

  // For the host's threads.
  unsigned add_stream();
  // All its work is then taken to be before all other work.
  void remove_stream(unsigned stream);
  Submission submit(unsigned stream, CallSite made_at);
  void tell_host(const Clock& clock);
  void tell_host_of(unsigned stream);
  void tell_host_of_all();

  // For a stream's own thread.
  void begin(const Submission& submission);
  std::shared_ptr<Work> begin_work(const Submission& submission, std::shared_ptr<Work> work);
  void learn(unsigned stream, const Clock& clock);
  // For what may have waited in a way that cannot be followed.
  void learn_everything(unsigned stream);
  // Gives the stream's clock.
  Clock end(const Submission& submission);

  // Null if it has been forgotten.
  [[nodiscard]] std::shared_ptr<Work> find(u64 serial) const;
  [[nodiscard]] u64 oldest_serial() const;

 private:
  struct Stream {
    Clock clock;
    u64 last_queued = 0;
    u64 last_begun = 0;
  };

  void join(Clock& clock, const Clock& more) const;
  void add_to_host(const Clock& clock);

  std::function<void(const Clock&)> on_host_learns_;
  mutable std::mutex mutex_;
  std::map<unsigned, Stream> streams_;
  unsigned stream_count_ = 0;
  std::shared_ptr<const Clock> host_ = std::make_shared<Clock>();
  std::deque<std::shared_ptr<Work>> works_;  // The latest, in order.
  u64 next_serial_ = 1;
};

}  // namespace wavekiln::observe
