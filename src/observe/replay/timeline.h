// A launch that can be halted before any instruction, and taken back to any earlier one.
//
// Its waves run on one thread, so they do the same thing every time. A *tick* counts the
// instructions that all of them have begun. To go back to tick 500, the stores are undone and the
// launch runs again for 500 ticks. That needs no more memory than the launch writes.
#pragma once

#include <semaphore>
#include <thread>

#include "emu/interpreter/global_wave_sync.h"
#include "observe/replay/journal.h"
#include "observe/site.h"

namespace wavekiln::observe {

using Tick = u64;

// The calling convention's.
inline constexpr u16 frame_pointer_sgpr = 33;

struct FollowedSite : Site {
  using Site::Site;

  u32 index = 0;  // From 0, in the order in which the kernel's sites were met.
};

// One execution of an instruction by a wave.
struct Moment {
  const FollowedSite* site = nullptr;
  Tick tick = 0;
  LaneMask lanes = 0;
};

struct WaveId {
  GroupId group{};
  unsigned number = 0;

  auto operator<=>(const WaveId&) const = default;
};

struct FollowedWave {
  // The code has no unwind tables.
  struct Call {
    const Site* site;
    u32 frame_pointer;
  };

  const Wave* state = nullptr;
  WaveId id;
  Moment current;      // The last instruction that it has come to.
  Moment previous;     // The one before, which has run.
  Moment last_matrix;  // The last matrix instruction that it has come to.
  std::vector<Call> calls;
  std::vector<u32> visits;  // By FollowedSite::index.

  [[nodiscard]] bool has_ended() const { return state->turn.state == Turn::State::finished; }
  [[nodiscard]] u32 visits_to(const FollowedSite& site) const {
    return site.index < visits.size() ? visits[site.index] : 0;
  }
};

// Its functions are called on the launch's own thread, while the caller of Timeline::run waits.
struct Listener {
  // A wave has come to an instruction. Says whether to halt there.
  std::function<bool(const FollowedWave&)> before;
  // That instruction is about to move data.
  std::function<void(const FollowedWave&, const Footprint&, bool is_store)> access{};
};

enum class Halt : u8 { asked, finding, fault, end };

class Timeline {
 public:
  // Runs the launch from its start to its end, or to a fault.
  using Runner = std::function<Result<>()>;

  Timeline(const DeviceMemory& memory, Launch& launch, Runner runner);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline();

  // Adds what a timeline needs to a kernel's other probes, which may be null.
  static std::unique_ptr<KernelObserver> follow(std::unique_ptr<KernelObserver> others);
  // Halts the timeline that the calling thread runs, if it runs one.
  static void halt_for_finding();

  Halt run(Listener listener);
  // The next run starts from the first instruction.
  void rewind();
  // Runs what is left, and gives the launch's result.
  Result<> finish();

  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] Tick now() const { return now_; }
  [[nodiscard]] Halt halt() const { return halt_; }
  [[nodiscard]] bool can_rewind() const { return may_rewind && journal_.is_complete(); }
  // Whether a replay has gone another way than the first run, for what it read from outside.
  [[nodiscard]] bool has_strayed() const { return has_strayed_; }
  // It changes whenever a workgroup starts.
  [[nodiscard]] u64 group_starts() const { return group_starts_; }
  [[nodiscard]] bool is_last_instruction() const;

  // The rest are for a launch that has not ended.
  [[nodiscard]] const FollowedWave& running() const { return *running_; }
  // Those of the workgroups that are under way.
  [[nodiscard]] std::vector<const FollowedWave*> waves() const;
  [[nodiscard]] const FollowedWave* find(const WaveId& id) const;
  // Of the instruction that the wave will run next.
  [[nodiscard]] u32 position_of(const FollowedWave& wave) const;

  // At Halt::fault.
  struct Failure {
    Diagnostic report;
    u32 address = 0;
    std::optional<unsigned> lane;
  };
  [[nodiscard]] const Failure& failure() const { return failure_; }

  // Not if other probes would take a replay for more work.
  bool may_rewind = true;

 private:
  class Probes;
  class Group;

  static void before_instruction(Wave& wave, const Step& step);
  static void before_transfer(Wave& wave, const Step& step);
  FollowedWave& followed(const Wave& wave);
  void note_path(const FollowedWave& wave);
  void pause(Halt why);

  Launch& launch_;
  Runner runner_;
  Journal journal_;
  std::optional<GlobalWaveSync> fresh_sync_;
  const InterruptHandler* call_host_ = nullptr;
  InterruptHandler call_host_once_ = [this] { return journal_.call_host(*call_host_); };

  Listener listener_;
  std::vector<Group*> groups_;
  FollowedWave* running_ = nullptr;
  Tick now_ = 0;
  u64 group_starts_ = 0;
  u64 waves_ended_ = 0;

  // A hash of the instructions so far, and what it was at each power of two and at the furthest
  // tick.
  u64 path_ = 0;
  std::vector<u64> milestones_;
  std::pair<Tick, u64> furthest_{};
  bool has_strayed_ = false;

  Halt halt_ = Halt::asked;
  Failure failure_;
  Result<> outcome_;
  bool is_abandoned_ = false;
  std::binary_semaphore go_on_{0};
  std::binary_semaphore halted_{0};
  std::thread thread_;
};

}  // namespace wavekiln::observe
