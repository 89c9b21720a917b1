#include "observe/timing/compute_unit.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "observe/timing/wave_state.h"

namespace wavekiln::timing {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
constexpr unsigned simd_count = 4;
// A shader engine starts one wave in this time.
constexpr double wave_start_cycles = 4;
// From the end of a workgroup to the start of the one that takes its place. It was fitted.
constexpr double group_change_cycles = 200;
// A wave goes on while its request has at most this many cycles of others before it.
constexpr double lds_queue_cycles = 64;
constexpr double address_queue_cycles = 128;
// On RDNA, a SIMD has a queue of this many accesses to LDS instead. It makes room for two at a
// time.
constexpr unsigned lds_queue_entries = 16;
// A wave stays with an instruction until its operands have left the SIMD, at these rates.
constexpr double bus_bytes_per_cycle = 64;
constexpr double lds_store_bytes_per_cycle = 40;
constexpr double load_bytes_per_cycle = 85;
constexpr double store_bytes_per_cycle = 51;

constexpr double shortest_shown_pause = 12;
constexpr std::size_t most_shown = 6000;

constexpr std::array<Stall, pipe_count> stall_for_pipe{
    Stall::idle,        Stall::vector_unit, Stall::matrix_unit, Stall::vector_unit,
    Stall::scalar_unit, Stall::lds_unit,    Stall::address_unit};
// LDS and the address unit count their own time.
constexpr std::array<std::optional<Unit>, pipe_count> unit_for_pipe{
    std::nullopt, Unit::vector, Unit::matrix, Unit::transcendental, Unit::scalar};

struct Simd {
  std::vector<WaveState*> waves;  // The oldest first.
  std::array<double, pipe_count> free_at{};
  WaveState* next = nullptr;
  double next_time = never;
  Outstanding lds_queue;
  bool is_amid_lds_pair = false;

  double& free(Pipe pipe) { return free_at[static_cast<std::size_t>(pipe)]; }

  void queue_for_lds(double served) {
    lds_queue.add({served});
    is_amid_lds_pair = !is_amid_lds_pair;
    if (!is_amid_lds_pair)
      free(Pipe::lds) = std::max(free(Pipe::lds), lds_queue.until(lds_queue_entries - 2).time);
  }

  void arbitrate() {
    next = nullptr;
    next_time = never;
    for (WaveState* wave : waves) {
      const double time = std::max(wave->ready, free(wave->pipe));
      if (time < next_time || (time == next_time && next && wave->priority > next->priority)) {
        next = wave;
        next_time = time;
      }
    }
  }
};

class ComputeUnit {
 public:
  ComputeUnit(const CardTiming& card, std::span<const Cost> costs, const GridPlan& plan,
              const Sample& sample, std::uint64_t groups, Home home)
      : pipes_(card.pipes),
        interlock_cycles_(interlock_cycles(card.pipes)),
        halves_(card.halves()),
        wave_start_interval_(wave_start_cycles *
                             std::max(plan.active_units / card.card().shader_engines, 1.0)),
        group_start_interval_(card.launch.group_cycles *
                              std::max(plan.active_units / card.card().dies, 1.0)),
        costs_(costs),
        sample_(sample),
        group_count_(groups),
        groups_(std::min<std::uint64_t>(plan.resident_groups, groups)),
        memory_(card, plan, sample, home) {
    for (const isa::Counter counter : isa::all_counters)
      capacities_[counter] = std::max(isa::capacity_of(counter, card.processor()), 1U);
    result_.instructions.resize(costs.size());
  }

  Replay run() {
    for (GroupState& group : groups_) start(group, 0);
    while (true) {
      Simd& simd = *std::ranges::min_element(simds_, {}, &Simd::next_time);
      if (simd.next == nullptr) break;
      issue(*simd.next, simd, simd.next_time);
      simd.arbitrate();
    }
    memory_.add_usage(result_.busy);
    result_.busy[Unit::lds] = lds_.busy;
    result_.busy[Unit::dispatch] = dispatcher_.busy;
    result_.bytes_beyond_l2 = memory_.bytes_beyond_l2();
    if (shown_ < most_shown) result_.timeline.end = result_.cycles;
    return std::move(result_);
  }

 private:
  void start(GroupState& group, double now) {
    if (started_ == group_count_) return;
    const GroupPaths& paths = sample_.groups[started_ % sample_.groups.size()];
    const double cycles =
        std::max(wave_start_interval_ * static_cast<double>(paths.size()), group_start_interval_);
    const double time = dispatcher_.serve(now, cycles) - cycles;
    group.number = started_++;
    group.running = 0;
    group.waves.assign(paths.size(), {});
    for (std::size_t index = 0; index < paths.size(); ++index) {
      WaveState& wave = group.waves[index];
      wave.has_ended = paths[index].steps.empty();
      if (wave.has_ended) continue;
      const auto load = [](const Simd& simd) { return simd.waves.size(); };
      Simd& simd = *std::ranges::min_element(simds_, {}, load);
      wave.group = &group;
      wave.path = &paths[index];
      wave.simd = &simd - simds_.data();
      wave.resumes = time + wave_start_cycles * static_cast<double>(index);
      if (has_room_to_show(now)) {
        wave.in_timeline = result_.timeline.waves.size();
        result_.timeline.waves.push_back(
            {wave.simd, static_cast<unsigned>(group.number), wave.resumes, never});
      }
      prepare(wave);
      simd.waves.push_back(&wave);
      simd.arbitrate();
      ++group.running;
    }
  }

  bool has_room_to_show(double now) {
    if (shown_ == most_shown) return false;
    if (++shown_ == most_shown) result_.timeline.end = now;
    return true;
  }

  // Holds the wave at its present instruction until the event.
  void stall(WaveState& wave, const Event& until) {
    const double cycles = until.time - wave.resumes;
    if (cycles <= 0) return;
    const std::uint32_t instruction = wave.instruction();
    InstructionUsage& usage = result_.instructions[instruction];
    usage.stalls[until.cause] += cycles;
    if (until.instruction != no_instruction && cycles > usage.longest_wait) {
      usage.longest_wait = cycles;
      usage.waited_for = until.instruction;
    }
    if (cycles >= shortest_shown_pause && wave.in_timeline != SIZE_MAX && has_room_to_show(now_)) {
      result_.timeline.waves[wave.in_timeline].pauses.push_back(
          {wave.resumes, until.time, until.cause, instruction});
    }
    wave.resumes = until.time;
  }

  // Finds out when the wave's next instruction has its operands, and room on its counter.
  void prepare(WaveState& wave) {
    const Cost& cost = costs_[wave.instruction()];
    if (wave.last_result > wave.resumes) {
      Event latest;
      for (const isa::Registers& registers : cost.reads) {
        for (unsigned number = registers.first; number < registers.end(); ++number) {
          if (wave.results[number] > latest.time)
            latest = {wave.results[number], Stall::dependency, wave.producers[number]};
        }
      }
      stall(wave, latest);
    }
    for (unsigned left = cost.interlocks.obeys; left != 0; left &= left - 1)
      stall(wave, wave.interlocks[std::countr_zero(left)]);
    if (cost.counter)
      stall(wave, wave.counters[*cost.counter].until(capacities_[*cost.counter] - 1));
    wave.ready = wave.resumes;
    wave.pipe = cost.pipe;
  }

  void issue(WaveState& wave, Simd& simd, double now) {
    const std::uint32_t instruction = wave.instruction();
    const Cost& cost = costs_[instruction];
    now_ = now;
    stall(wave, {now, stall_for_pipe[static_cast<std::size_t>(cost.pipe)]});
    ++result_.instructions[instruction].executions;
    wave.resumes = now + cost.issue_cycles;
    for (unsigned left = cost.interlocks.starts; left != 0; left &= left - 1) {
      const unsigned which = std::countr_zero(left);
      wave.interlocks[which] = {now + interlock_cycles_[which], Stall::dependency, instruction};
    }
    if (cost.pipe != Pipe::none) occupy_pipe(wave, simd, cost);

    switch (cost.action) {
      case Action::none: break;
      case Action::lds:
      case Action::memory:
      case Action::scalar_memory: access(wave, cost); break;
      case Action::wait:
        for (const isa::Counter counter : isa::all_counters) {
          if (const auto left = cost.wait[counter])
            stall(wave, wave.counters[counter].until(*left));
        }
        break;
      case Action::branch: stall(wave, {now + branch_cycles(wave, cost), Stall::branch}); break;
      case Action::idle: stall(wave, {wave.resumes + cost.immediate, Stall::idle}); break;
      case Action::set_priority: wave.priority = cost.immediate; break;
      case Action::signal_barrier:
        ++wave.barriers_signalled;
        release_barrier(*wave.group);
        break;
      case Action::barrier: ++wave.barriers_signalled; [[fallthrough]];
      case Action::wait_at_barrier:
        // A path that was cut short may end here.
        if (wave.is_at_last_step()) break;
        wave.is_at_barrier = true;
        wave.ready = never;
        return release_barrier(*wave.group);
    }
    if (wave.is_at_last_step()) return end(wave, simd);
    ++wave.step;
    prepare(wave);
  }

  void occupy_pipe(WaveState& wave, Simd& simd, const Cost& cost) {
    simd.free(cost.pipe) = now_ + cost.pipe_cycles;
    if (const auto unit = unit_for_pipe[static_cast<std::size_t>(cost.pipe)])
      result_.busy[*unit] += static_cast<double>(cost.pipe_cycles) / simd_count;
    // A matrix instruction enters through the vector pipe.
    if (cost.pipe == Pipe::matrix) simd.free(Pipe::vector) = now_ + cost.vector_cycles;
    simd.free(Pipe::matrix) = std::max(simd.free(Pipe::matrix), simd.free(Pipe::vector));

    const double done = now_ + cost.result_cycles;
    if (done <= wave.resumes) return;
    wave.last_result = std::max(wave.last_result, done);
    for (const isa::Registers& registers : cost.writes) {
      std::fill_n(&wave.results[registers.first], registers.count, done);
      std::fill_n(&wave.producers[registers.first], registers.count, wave.instruction());
    }
  }

  [[nodiscard]] unsigned branch_cycles(const WaveState& wave, const Cost& cost) const {
    const std::vector<std::uint32_t>& steps = wave.path->steps;
    const bool is_taken =
        wave.step + 1 < steps.size() && costs_[steps[wave.step + 1]].address != cost.next_address;
    return is_taken ? pipes_.branch_taken : pipes_.branch_not_taken;
  }

  void access(WaveState& wave, const Cost& cost) {
    const Access& access = wave.path->accesses[wave.access++];
    const std::uint64_t number = wave.group->number;
    const MemorySystem::Request request{cost.touch, access, wave.path->lines.data() + wave.line,
                                        number / sample_.groups.size() << 48,
                                        number < groups_.size()};
    wave.line += access.lines;
    Event done;
    if (cost.action == Action::scalar_memory) {
      done = {memory_.load_scalar(request, now_), Stall::scalar_load};
    } else if (cost.action == Action::lds || access.is_in_lds) {
      done = {use_lds(wave, request), Stall::lds};
    } else {
      done = {use_memory(wave, request),
              cost.touch == isa::Touch::store ? Stall::store : Stall::load};
    }
    done.instruction = wave.instruction();
    if (cost.counter) wave.counters[*cost.counter].add(done);
  }

  // Addresses and data leave by a bus that two SIMDs share, or on RDNA by the instruction's pipe.
  // Gives the time when they start to.
  double send(WaveState& wave, double cycles, Stall cause) {
    double start = now_;
    if (wave.pipe == Pipe::none) {
      start = buses_[wave.simd / 2].serve(now_, cycles) - cycles;
    } else {
      simds_[wave.simd].free(wave.pipe) = now_ + cycles;
    }
    stall(wave, {start + cycles, cause});
    return start;
  }

  double use_lds(WaveState& wave, const MemorySystem::Request& request) {
    const Access& access = request.access;
    const double stored = request.touch > isa::Touch::load ? access.bytes / halves_ : 0;
    const double sending =
        std::max(pipes_.issue + stored / bus_bytes_per_cycle, stored / lds_store_bytes_per_cycle);
    const double least = std::max(access.least_cycles / halves_, sending / 2);
    const double cycles = std::max(access.cycles / halves_, least);
    const double served = lds_.serve(send(wave, sending, Stall::lds_unit), cycles);
    if (wave.pipe == Pipe::lds) {
      simds_[wave.simd].queue_for_lds(served);
    } else {
      stall(wave, {served - cycles - lds_queue_cycles, Stall::lds_unit});
    }
    InstructionUsage& usage = result_.instructions[wave.instruction()];
    usage.sending_cycles += sending - pipes_.issue;
    usage.access_cycles += cycles;
    usage.excess_cycles += cycles - least;
    return served + pipes_.lds_latency;
  }

  double use_memory(WaveState& wave, const MemorySystem::Request& request) {
    const Access& access = request.access;
    const double sent = send(wave, pipes_.issue, Stall::address_unit);
    const MemorySystem::Reply reply = memory_.access(request, sent);
    const double rate =
        request.touch == isa::Touch::store ? store_bytes_per_cycle : load_bytes_per_cycle;
    const double sending = access.bytes / halves_ / rate;
    stall(wave, {sent + sending, Stall::address_unit});
    stall(wave, {reply.accepted - address_queue_cycles, reply.delay});
    InstructionUsage& usage = result_.instructions[wave.instruction()];
    usage.sending_cycles += std::max(sending - pipes_.issue, 0.0);
    usage.access_cycles += access.cycles / halves_;
    usage.excess_cycles += (access.cycles - access.least_cycles) / halves_;
    return reply.done;
  }

  // A barrier does not wait for waves that have ended.
  void release_barrier(GroupState& group) {
    unsigned completed = UINT32_MAX;
    for (const WaveState& wave : group.waves) {
      if (!wave.has_ended) completed = std::min(completed, wave.barriers_signalled);
    }
    for (WaveState& wave : group.waves) {
      if (!wave.is_at_barrier || wave.barriers_signalled > completed) continue;
      wave.is_at_barrier = false;
      stall(wave, {now_ + 2 * pipes_.issue, Stall::barrier});
      ++wave.step;
      prepare(wave);
      simds_[wave.simd].arbitrate();
    }
  }

  // Its registers are not free until all that it has asked for is done.
  void end(WaveState& wave, Simd& simd) {
    for (const Outstanding& counter : wave.counters.values) stall(wave, counter.until(0));
    wave.has_ended = true;
    std::erase(simd.waves, &wave);
    if (wave.in_timeline != SIZE_MAX) result_.timeline.waves[wave.in_timeline].end = wave.resumes;
    GroupState& group = *wave.group;
    group.end = std::max(group.end, wave.resumes);
    result_.cycles = std::max(result_.cycles, group.end);
    if (--group.running > 0) return release_barrier(group);
    start(group, group.end + group_change_cycles);
  }

  const PipeTiming pipes_;
  const std::array<unsigned, interlock_count> interlock_cycles_;
  const double halves_;
  // For this compute unit, which takes turns with the others.
  const double wave_start_interval_;
  const double group_start_interval_;
  isa::PerCounter<unsigned> capacities_;
  std::span<const Cost> costs_;
  const Sample& sample_;
  const std::uint64_t group_count_;

  std::vector<GroupState> groups_;
  std::array<Simd, simd_count> simds_;
  std::array<Server, simd_count / 2> buses_;
  Server lds_;
  Server dispatcher_;
  MemorySystem memory_;
  std::uint64_t started_ = 0;
  double now_ = 0;
  std::size_t shown_ = 0;
  Replay result_;
};

}  // namespace

Replay replay(const CardTiming& card, std::span<const Cost> costs, const GridPlan& plan,
              const Sample& sample, std::uint64_t groups, Home home) {
  return ComputeUnit(card, costs, plan, sample, groups, home).run();
}

}  // namespace wavekiln::timing
