// The breakpoints and watchpoints of one launch. The command keeps the list, since that outlives
// launches and processes, and sends it with every move.
#pragma once

#include "observe/debug/channel.h"
#include "observe/debug/expression.h"
#include "observe/debug/scope.h"

namespace wavekiln::observe {

// The lanes whose stores reach any of some bytes.
class StoreFilter {
 public:
  StoreFilter() = default;
  explicit StoreFilter(std::span<const std::byte* const> bytes);

  // The last such lane, whose value is the one that stays.
  [[nodiscard]] std::optional<unsigned> lane_in(const Footprint& footprint) const;

 private:
  std::vector<u64> addresses_;  // In order.
};

// Some bytes, wherever they are whenever their workgroup is under way.
class WatchedBytes {
 public:
  WatchedBytes(Storage storage, u64 size, WaveId owner)
      : storage_(storage), size_(size), owner_(owner) {}

  // For every instruction. Says whether the bytes are new, because their workgroup has started.
  bool follow(const Timeline& timeline);

  // Empty while they do not exist.
  std::vector<const std::byte*> bytes;
  StoreFilter stores;

 private:
  Storage storage_;
  u64 size_;
  WaveId owner_;
  u64 group_starts_ = 0;
};

class Breakpoints {
 public:
  struct Hit {
    i64 number;
    WaveId wave;
    unsigned lane;
    std::string text;
    // For a watchpoint, that of the instruction that has made the change.
    std::optional<Tick> changed_at{};
  };

  Breakpoints(const Timeline& timeline, DebugInfo& info) : timeline_(timeline), info_(info) {}

  // What the command has to keep for a watchpoint on the value.
  static Result<json::Object> describe_watch(const Value& value, const Scope& scope);

  // The watchpoints take their bytes' present values. Call it again after going back.
  void set(const std::vector<json::Object>& wanted);
  // The wave has come to an instruction. `lane` is chosen if it is among those that hit.
  std::optional<Hit> check_place(const FollowedWave& wave, unsigned lane);
  std::optional<Hit> check_watches(const FollowedWave& wave, unsigned lane);
  void note_store(const Footprint& footprint);

  // The numbers of those for which there is code in a function that has run.
  std::set<i64> placed;

 private:
  struct Point {
    i64 number;
    std::string location;
    Expression condition;
    std::map<const Symbol*, std::set<u32>> addresses{};
  };

  struct Watch {
    Point point;
    WatchedBytes watched;
    TypePointer type;
    Bytes old{};
    std::optional<unsigned> writer{};
  };

  std::set<u32> resolve(const std::string& location, const Symbol* function);
  const std::vector<const Point*>& points_at(const FollowedSite& site);
  std::optional<Hit> hit(const Point& point, const FollowedWave& wave, LaneMask lanes,
                         unsigned lane);

  const Timeline& timeline_;
  DebugInfo& info_;
  std::vector<Point> points_;
  std::vector<Watch> watches_;
  std::optional<i64> at_end_;
  std::vector<std::optional<std::vector<const Point*>>> by_site_;
  std::pair<WaveId, Tick> last_run_{};
};

}  // namespace wavekiln::observe
