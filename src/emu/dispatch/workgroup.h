// The waves of one workgroup take turns on one host thread. Each runs until it ends, reaches a
// barrier, gives way (see passes/lockstep.h), or has taken so many branches that it may be waiting.
#pragma once

#include <memory>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "emu/dispatch/wave_start.h"
#include "emu/interpreter/barriers.h"
#include "support/mapping.h"

namespace wavekiln::emu {

class Workgroup {
 public:
  enum class Progress : u8 {
    finished,
    working,
    polling,  // It read memory in a way that suggests waiting for another workgroup.
    stalled,  // Some waves are at a barrier, and the rest repeat the same states for ever.
    trapped,  // A wave has stopped for a debugger.
  };

  // Storage is kept from one launch to the next, and grows as needed.
  Result<> bind(const Launch& launch, const Machine& machine, std::span<ClusterBarrier> clusters);
  void start(u64 number);
  // For when memory has been freed.
  void forget_regions();
  // Lets go of the launch.
  void unbind() { observer_.reset(); }

  // Gives every wave a turn.
  Result<Progress> run();

  [[nodiscard]] const GroupId& id() const { return id_; }
  // Null if there is none.
  [[nodiscard]] Wave* first_wave_that_is(Turn::State state) const;

  // For a stalled group: the report, if some of its waves wait at a barrier and the host has no
  // way of releasing the others.
  [[nodiscard]] std::optional<Diagnostic> explain_deadlock() const;

 private:
  // Brent's cycle finding, over a hash of the LDS and a wave's registers at the end of each turn.
  struct LoopWatch {
    u64 saved = 0;
    u64 patience = 1;
    u64 since_match = 0;
    bool is_looping = false;

    void observe(u64 state);
  };

  // Chooses the waves that take part, and how they start.
  void take_shape(const GroupShape& shape);
  void resume(Wave& wave);
  void resume_in_order();
  void resume_at_random();
  [[nodiscard]] bool any_wave_is(Turn::State state) const {
    return first_wave_that_is(state) != nullptr;
  }
  // Whether it let any wave go on.
  bool release_barrier();
  // Gives back what the turns came to, once the waves are ready for their next.
  Progress end_turns(Progress progress);
  Progress judge_progress();
  [[nodiscard]] Diagnostic report(const Fault& fault, const Wave& wave) const;

  const Launch* launch_ = nullptr;
  Restart restart_ = nullptr;
  const GroupShape* shape_ = nullptr;
  GroupId id_{};
  LaunchProgress progress_{};
  std::span<Wave> waves_;
  std::vector<WaveStart> starts_;
  const Wave* running_ = nullptr;
  std::vector<LoopWatch> watches_;
  std::unique_ptr<GroupObserver> observer_;
  std::minstd_rand random_;
  NamedBarriers named_barriers_;
  std::span<ClusterBarrier> clusters_;
  Mapping wave_storage_;
  Mapping lds_;
  Mapping scratch_;
  Mapping matrix_unit_;
};

}  // namespace wavekiln::emu
