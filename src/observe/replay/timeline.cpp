#include "observe/replay/timeline.h"

namespace wavekiln::observe {
namespace {

thread_local Timeline* of_this_thread = nullptr;

void follow_calls(FollowedWave& wave) {
  const Site* last = wave.previous.site;
  if (last == nullptr || last->info.flow == isa::Flow::next) return;
  if (last->info.flow == isa::Flow::call || last->info.flow == isa::Flow::indirect_call)
    return wave.calls.push_back({last, wave.state->get<u32>(frame_pointer_sgpr)});
  if (wave.calls.empty() || last->info.flow != isa::Flow::indirect_branch) return;
  const Site& call = *wave.calls.back().site;
  if (wave.current.site->address == call.address + call.instruction.size) wave.calls.pop_back();
}

}  // namespace

class Timeline::Group final : public GroupObserver {
 public:
  Group(Timeline& timeline, std::span<Wave> states, std::unique_ptr<GroupObserver> others)
      : waves(states.size()), timeline_(timeline), states_(states), others_(std::move(others)) {
    timeline_.groups_.push_back(this);
    timeline_.running_ = nullptr;
  }
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group() override {
    std::erase(timeline_.groups_, this);
    timeline_.running_ = nullptr;
  }

  void start(const GroupId& id) override {
    ++timeline_.group_starts_;
    for (Wave& state : states_) {
      FollowedWave& wave = waves[state.number];
      wave.visits.clear();
      wave = {.state = &state, .id = {id, state.number}, .visits = std::move(wave.visits)};
      if (state.shared.interrupt_host != &timeline_.call_host_once_)
        timeline_.call_host_ =
            std::exchange(state.shared.interrupt_host, &timeline_.call_host_once_);
    }
    if (others_) others_->start(id);
  }

  void explain(Diagnostic& report, const Fault& fault, const Wave& wave) override {
    if (timeline_.is_abandoned_) return;
    timeline_.halt_ = Halt::fault;
    if (others_) others_->explain(report, fault, wave);
    timeline_.running_ = &waves[wave.number];
    timeline_.failure_ = {report, fault.address, fault.lane};
    timeline_.pause(Halt::fault);
  }

  std::vector<FollowedWave> waves;

 private:
  Timeline& timeline_;
  std::span<Wave> states_;
  std::unique_ptr<GroupObserver> others_;
};

class Timeline::Probes final : public KernelObserver {
 public:
  explicit Probes(std::unique_ptr<KernelObserver> others) : others_(std::move(others)) {}

  void add_probes(Block& block, const CodeMap& code) override {
    constexpr Behaviour looking{OpKind::probe, state::any_sgpr | state::any_vgpr};
    constexpr Behaviour looking_at_access{OpKind::probe, looking.reads | state::access};
    if (others_) others_->add_probes(block, code);
    for (Lowered& lowered : block.instructions) {
      if (!lowered.instruction) continue;
      const FollowedSite* site = site_of(*lowered.instruction, lowered.address, block, code);
      std::vector<MicroOp>& ops = lowered.ops;
      for (auto op = ops.begin(); op != ops.end(); ++op) {
        if (!op->is(OpKind::locate)) continue;
        op = ops.insert(op + 1, applying(plain<before_transfer, looking_at_access>,
                                         {.bytes = op->bytes, .is_store = op->is_store}));
      }
      ops.insert(ops.begin(), applying(plain<before_instruction, looking>, {.data = site}));
    }
  }

  void note_launch(const Launch& launch) override {
    if (others_) others_->note_launch(launch);
  }

  std::unique_ptr<GroupObserver> observe(const Launch& launch, std::span<Wave> waves) override {
    std::unique_ptr<GroupObserver> others = others_ ? others_->observe(launch, waves) : nullptr;
    if (of_this_thread == nullptr) return others;
    return std::make_unique<Group>(*of_this_thread, waves, std::move(others));
  }

 private:
  const FollowedSite* site_of(const isa::Instruction& instruction, u32 address, const Block& block,
                              const CodeMap& code) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] =
        sites_.try_emplace(address, instruction, address, block.kernel, code);
    if (is_new) entry->second.index = sites_.size() - 1;
    return &entry->second;
  }

  std::unique_ptr<KernelObserver> others_;
  std::mutex mutex_;
  std::map<u32, FollowedSite> sites_;
};

std::unique_ptr<KernelObserver> Timeline::follow(std::unique_ptr<KernelObserver> others) {
  return std::make_unique<Probes>(std::move(others));
}

Timeline::Timeline(const DeviceMemory& memory, Launch& launch, Runner runner)
    : launch_(launch), runner_(std::move(runner)), journal_(memory, launch) {}

Timeline::~Timeline() {
  if (!thread_.joinable()) return;
  is_abandoned_ = true;
  go_on_.release();
  thread_.join();
}

FollowedWave& Timeline::followed(const Wave& wave) {
  if (running_ != nullptr && running_->state == &wave) return *running_;
  const auto holder = std::ranges::find(groups_, wave.shared.group.data(),
                                        [](const Group* group) { return group->waves[0].state; });
  return *(running_ = &(*holder)->waves[wave.number]);
}

void Timeline::note_path(const FollowedWave& wave) {
  path_ = (path_ + wave.current.site->address + wave.current.lanes) * 0x9e37'79b9'7f4a'7c15;
  if (now_ == furthest_.first) has_strayed_ |= path_ != furthest_.second;
  if (now_ > furthest_.first) furthest_ = {now_, path_};
  if (!std::has_single_bit(now_)) return;
  const std::size_t milestone = std::countr_zero(now_);
  if (milestone == milestones_.size()) milestones_.push_back(path_);
  has_strayed_ |= path_ != milestones_[milestone];
}

void Timeline::before_instruction(Wave& wave, const Step& step) {
  Timeline* self = of_this_thread;
  if (self == nullptr) return;
  const auto& site = step.data_as<FollowedSite>();
  FollowedWave& followed = self->followed(wave);
  followed.previous = std::exchange(followed.current, {&site, ++self->now_, wave.exec()});
  if (site.index >= followed.visits.size()) followed.visits.resize(2 * site.index + 1);
  ++followed.visits[site.index];
  if (site.info.category == Category::matrix) followed.last_matrix = followed.current;
  if (site.info.flow == isa::Flow::end) ++self->waves_ended_;
  follow_calls(followed);
  self->note_path(followed);
  if (!self->is_abandoned_ && self->listener_.before(followed)) self->pause(Halt::asked);
  if (self->is_abandoned_) throw Fault{.rule = "abandoned", .address = site.address};
}

void Timeline::before_transfer(Wave& wave, const Step& step) {
  Timeline* self = of_this_thread;
  if (self == nullptr) return;
  const FollowedWave& followed = self->followed(wave);
  Footprint footprint(wave, step.bytes != 0 ? step.bytes : wave.access.element_bytes,
                      !followed.current.site->is_per_lane());
  footprint.is_range_checked = true;
  if (footprint.lanes == 0 || footprint.bytes == 0) return;
  if (step.is_store) self->journal_.note_store(wave, footprint);
  if (self->listener_.access && !self->is_abandoned_)
    self->listener_.access(followed, footprint, step.is_store);
}

void Timeline::halt_for_finding() {
  Timeline* self = of_this_thread;
  // A fault is a finding too, and halts by itself.
  if (self != nullptr && self->running_ != nullptr && self->halt_ != Halt::fault &&
      !self->is_abandoned_) {
    self->pause(Halt::finding);
  }
}

void Timeline::pause(Halt why) {
  halt_ = why;
  halted_.release();
  go_on_.acquire();
}

Halt Timeline::run(Listener listener) {
  if (halt_ == Halt::end) return halt_;
  listener_ = std::move(listener);
  if (thread_.joinable()) {
    go_on_.release();
  } else {
    thread_ = std::thread([this] {
      of_this_thread = this;
      outcome_ = runner_();
      halt_ = Halt::end;
      halted_.release();
    });
  }
  halted_.acquire();
  if (halt_ == Halt::end) thread_.join();
  return halt_;
}

void Timeline::rewind() {
  is_abandoned_ = true;
  if (thread_.joinable()) run({});
  is_abandoned_ = false;
  journal_.undo();
  if (launch_.global_sync != nullptr) launch_.global_sync = &fresh_sync_.emplace();
  now_ = path_ = waves_ended_ = 0;
  halt_ = Halt::asked;
}

Result<> Timeline::finish() {
  while (run({[](const FollowedWave&) { return false; }}) != Halt::end) continue;
  return outcome_;
}

bool Timeline::is_last_instruction() const {
  return running_->current.site->info.flow == isa::Flow::end &&
         waves_ended_ == launch_.wave_count();
}

std::vector<const FollowedWave*> Timeline::waves() const {
  std::vector<const FollowedWave*> all;
  for (const Group* group : groups_) {
    if (std::ranges::all_of(group->waves, &FollowedWave::has_ended)) continue;
    for (const FollowedWave& wave : group->waves) all.push_back(&wave);
  }
  return all;
}

const FollowedWave* Timeline::find(const WaveId& id) const {
  const std::vector<const FollowedWave*> all = waves();
  const auto found = std::ranges::find(all, id, &FollowedWave::id);
  return found != all.end() ? *found : nullptr;
}

u32 Timeline::position_of(const FollowedWave& wave) const {
  if (&wave != running_) return wave.state->turn.resume_at->address;
  return halt_ == Halt::fault ? failure_.address : wave.current.site->address;
}

}  // namespace wavekiln::observe
