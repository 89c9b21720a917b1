#include "observe/profiler.h"

#include "formats/object/register_grant.h"
#include "observe/profile/kernel_profile.h"
#include "observe/sample_recorder.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

// The card goes by the descriptor, and hand-written metadata often says something else.
timing::GridShape shape_of(const Launch& launch) {
  const emu::Kernel& kernel = launch.kernel();
  const Processor& processor = kernel.image.processor();
  const RegisterCounts granted = granted_by(kernel.descriptor, processor);
  const KernelMetadata registers{.vgprs = granted.vector_total(processor),
                                 .sgprs = granted.sgprs,
                                 .wave_size = kernel.wave_size()};
  return {launch.group_count(), launch.waves_per_group(), launch.lds_bytes(),
          occupancy_of(registers, processor)};
}

class GroupProbes final : public GroupObserver {
 public:
  GroupProbes(std::unique_ptr<GroupObserver> others, SampleRecorder& recorder,
              std::span<Wave> waves)
      : others_(std::move(others)), recorder_(recorder), waves_(waves) {}

  void start(const GroupId& id) override {
    others_->start(id);
    recorder_.start(id, waves_);
  }
  void explain(Diagnostic& report, const Fault& fault, const Wave& wave) override {
    others_->explain(report, fault, wave);
  }

 private:
  std::unique_ptr<GroupObserver> others_;
  SampleRecorder& recorder_;
  std::span<Wave> waves_;
};

}  // namespace

// It outlives the kernel's module.
struct Profiler::Kernel {
  std::mutex mutex;
  std::string card_name;
  std::map<const Launch*, SampleRecorder*> recorders;
  // In the order in which they were translated. `result` has an instruction for each.
  std::vector<timing::Cost> costs;
  std::map<u32, u32> index_by_address;
  timing::Prediction sum;
  double longest_cycles = 0;
  profile::KernelProfile result;

  void add(const Launch& launch, const timing::GridPlan& plan, timing::LaunchPrediction predicted) {
    sum.add(predicted);
    ++result.launches;
    result.waves += launch.wave_count();
    if (predicted.cycles <= longest_cycles) return;
    longest_cycles = predicted.cycles;
    const u64 resident = std::min<u64>(plan.resident_groups, plan.groups_per_unit);
    result.groups = plan.shape.groups;
    result.waves_per_simd = static_cast<double>(resident * plan.shape.waves_per_group) / 4;
    result.occupancy_limit = resident < plan.resident_groups ? "grid" : plan.occupancy_limit;
    result.timeline = std::move(predicted.timeline);
  }

  // With the instructions that ran, in the order of their addresses.
  [[nodiscard]] profile::KernelProfile finished() const {
    profile::KernelProfile whole = result;
    static_cast<timing::Totals&>(whole) = sum;
    whole.instructions.clear();
    std::vector<u32> places(costs.size(), timing::no_instruction);
    for (const auto& [address, index] : index_by_address) {
      if (index >= sum.instructions.size() || sum.instructions[index].executions == 0) continue;
      places[index] = whole.instructions.size();
      whole.instructions.emplace_back(result.instructions[index]).usage = sum.instructions[index];
    }
    for (profile::Instruction& instruction : whole.instructions) {
      u32& waited_for = instruction.usage.waited_for;
      if (waited_for != timing::no_instruction) waited_for = places[waited_for];
    }
    for (auto& wave : whole.timeline.waves) {
      for (auto& pause : wave.pauses) pause.instruction = places[pause.instruction];
    }
    return whole;
  }
};

class Profiler::Probes final : public KernelObserver {
 public:
  Probes(Profiler& profiler, Kernel& kernel, std::unique_ptr<KernelObserver> others)
      : profiler_(profiler), kernel_(kernel), others_(std::move(others)) {}

  void add_probes(Block& block, const CodeMap& code) override {
    others_->add_probes(block, code);
    // If there is no model, the launch is refused.
    const auto card = timing::card_timing(kernel_.card_name, *block.kernel.processor);
    if (!card) return;
    const std::scoped_lock lock(kernel_.mutex);
    for (Lowered& lowered : block.instructions) {
      if (!lowered.instruction) continue;
      const u32 address = lowered.address;
      const auto [entry, is_new] =
          kernel_.index_by_address.try_emplace(address, kernel_.costs.size());
      if (is_new) {
        kernel_.costs.emplace_back(*lowered.instruction,
                                   code.effects(address, lowered.instruction->banks), address,
                                   *card.value(), block.kernel.lane_count());
        const isa::OpcodeInfo& info = lowered.instruction->info();
        const SourceLocation source = code.source_of(address);
        kernel_.result.instructions.push_back({.text = code.describe(address),
                                               .file = source.file,
                                               .line = source.line,
                                               .kind = profile::kind_of(info)});
      }
      SampleRecorder::add_probes(lowered, block.data, entry->second, kernel_.costs[entry->second]);
    }
  }

  void note_launch(const Launch& launch) override {
    others_->note_launch(launch);
    const std::scoped_lock lock(profiler_.mutex_);
    profiler_.announced_[&launch] = &kernel_;
  }

  std::unique_ptr<GroupObserver> observe(const Launch& launch, std::span<Wave> waves) override {
    auto others = others_->observe(launch, waves);
    const std::scoped_lock lock(kernel_.mutex);
    return std::make_unique<GroupProbes>(std::move(others), *kernel_.recorders.at(&launch), waves);
  }

 private:
  Profiler& profiler_;
  Kernel& kernel_;
  std::unique_ptr<KernelObserver> others_;
};

std::unique_ptr<KernelObserver> Profiler::watch(const KernelMetadata& kernel, std::string_view card,
                                                std::unique_ptr<KernelObserver> others) {
  if (!options_.profiles || kernel.belongs_to_runtime()) return others;
  const std::scoped_lock lock(mutex_);
  Kernel& watched = *kernels_.emplace_back(std::make_shared<Kernel>());
  watched.result.kernel = kernel.name;
  watched.result.is_card_assumed = card.empty();
  watched.card_name = card;
  return std::make_unique<Probes>(*this, watched, std::move(others));
}

Result<> Profiler::profile(Machine& machine, const Launch& launch,
                           const std::function<Result<>()>& run) {
  if (!options_.profiles) return run();
  std::unique_lock finding(mutex_);
  const auto announced = announced_.extract(&launch);
  finding.unlock();
  if (announced.empty()) return run();
  Kernel* kernel = announced.mapped();

  const timing::CardTiming& card =
      *TRY(timing::card_timing(kernel->card_name, launch.kernel().image.processor()));
  const timing::GridPlan plan(shape_of(launch), card);
  SampleRecorder recorder(launch, plan, card, options_.runs_only_sample);

  std::unique_lock lock(kernel->mutex);
  kernel->recorders[&launch] = &recorder;
  lock.unlock();
  const Result<> ran = options_.runs_only_sample ? recorder.run_sample(machine) : run();
  lock.lock();
  kernel->recorders.erase(&launch);
  TRY(ran);
  const auto caches = options_.has_cold_caches ? timing::Caches::cold : timing::Caches::warm;
  kernel->result.card = &card;
  kernel->add(launch, plan, predict(card, kernel->costs, plan, recorder.take_sample(), caches));
  return {};
}

std::vector<profile::KernelProfile> Profiler::profiles() {
  const std::scoped_lock lock(mutex_);
  std::vector<profile::KernelProfile> profiles;
  for (const auto& kernel : kernels_) {
    const std::scoped_lock held(kernel->mutex);
    if (kernel->result.launches > 0) profiles.push_back(kernel->finished());
  }
  return profiles;
}

}  // namespace wavekiln::observe
