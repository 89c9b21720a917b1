#include "observe/timing/prediction.h"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>

namespace wavekiln::timing {
namespace {

// Short workgroups are replayed again and again up to about this many instructions, so that the
// filling and draining of the compute unit weigh as little as they do in the whole launch.
constexpr std::uint64_t steps_for_steady_state = 100'000;

std::uint64_t groups_to_replay(const GridPlan& plan, const Sample& sample) {
  std::uint64_t steps = 1;
  for (const GroupPaths& group : sample.groups) {
    for (const Path& path : group) steps += path.steps.size();
  }
  const std::uint64_t count = sample.groups.size();
  const std::uint64_t wanted = count * std::max<std::uint64_t>(steps_for_steady_state / steps, 1);
  // A last round that is partly empty can cost as much as a full one, so it is not left to scaling.
  return plan.groups_per_unit <= wanted + plan.resident_groups ? plan.groups_per_unit : wanted;
}

struct Footprint {
  double of_die = 0;
  double of_card = 0;
};

// In each buffer, what the sample touched is scaled up to the grid, but not beyond the buffer.
Footprint footprint_of(const CardTiming& card, const GridPlan& plan, const Sample& sample) {
  llvm::DenseSet<std::uint64_t> seen;
  std::vector<double> bytes(sample.buffers.size());
  for (const GroupPaths& group : sample.groups) {
    for (const Path& path : group) {
      for (const std::uint64_t line : path.lines) {
        const Buffer* buffer = seen.insert(line).second ? sample.buffer_of(line) : nullptr;
        if (buffer != nullptr) bytes[buffer - sample.buffers.data()] += card.line_bytes;
      }
    }
  }
  const auto groups = static_cast<double>(plan.shape.groups);
  const double scale = sample.unrecorded * groups / static_cast<double>(sample.groups.size());
  const double dies = std::min<double>(card.card().dies, groups);
  Footprint footprint;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const auto size = static_cast<double>(sample.buffers[index].size);
    const double of_dies = bytes[index] * scale * sample.buffers[index].share;
    footprint.of_die += std::min(of_dies / dies, size);
    footprint.of_card += std::min(of_dies, size);
  }
  return footprint;
}

Home home_of(const Footprint& footprint, const Card& card, Caches caches) {
  if (caches == Caches::cold) return Home::memory;
  if (footprint.of_die <= card.cache_kib[1] * 1024.0) return Home::l2;
  return footprint.of_card <= card.cache_kib[2] * 1024.0 ? Home::l3 : Home::memory;
}

double launch_cycles(const CardTiming& card, std::span<const Cost> costs, const Replay& part) {
  double code_bytes = 0;
  for (std::size_t index = 0; index < costs.size(); ++index) {
    if (part.instructions[index].executions > 0)
      code_bytes += costs[index].next_address - costs[index].address;
  }
  return card.launch.microseconds * card.card().clock_mhz +
         code_bytes * card.launch.cycles_per_code_byte;
}

double microseconds(const CardTiming& card, const GridPlan& plan, const Totals& launch) {
  const double matrix_busy =
      launch.busy[Unit::matrix] / launch.cycles * plan.active_units / card.compute_units();
  const double slowdown = 1 + card.power.growth * std::max(matrix_busy - card.power.from_busy, 0.0);
  return launch.cycles * slowdown / card.card().clock_mhz;
}

}  // namespace

void Prediction::add(const Prediction& other) {
  microseconds += other.microseconds;
  cycles += other.cycles;
  launch_cycles += other.launch_cycles;
  busy.add(other.busy);
  instructions.resize(std::max(instructions.size(), other.instructions.size()));
  for (std::size_t index = 0; index < other.instructions.size(); ++index)
    instructions[index].add(other.instructions[index], 1);
  operations += other.operations;
  cycles_at_peak += other.cycles_at_peak;
  bytes_touched += other.bytes_touched;
  bytes_beyond_l2 += other.bytes_beyond_l2;
}

LaunchPrediction predict(const CardTiming& card, std::span<const Cost> costs, const GridPlan& plan,
                         const Sample& sample, Caches caches) {
  const Footprint footprint = footprint_of(card, plan, sample);
  const std::uint64_t groups = groups_to_replay(plan, sample);
  Replay part = replay(card, costs, plan, sample, groups, home_of(footprint, card.card(), caches));
  const double to_unit =
      sample.unrecorded * static_cast<double>(plan.groups_per_unit) / static_cast<double>(groups);
  const double to_grid = to_unit * plan.active_units;

  LaunchPrediction whole;
  whole.launch_cycles = launch_cycles(card, costs, part);
  whole.cycles = whole.launch_cycles + part.cycles * to_unit;
  whole.busy.add(part.busy, to_unit);
  whole.microseconds = microseconds(card, plan, whole);
  whole.instructions.resize(costs.size());
  const double simds = 4.0 * card.compute_units();
  for (std::size_t index = 0; index < costs.size(); ++index) {
    InstructionUsage& usage = whole.instructions[index];
    usage.add(part.instructions[index], to_grid);
    whole.operations += usage.executions * costs[index].operations;
    whole.cycles_at_peak += usage.executions * costs[index].cycles_at_peak / simds;
  }
  whole.bytes_touched = footprint.of_card;
  whole.bytes_beyond_l2 = part.bytes_beyond_l2 * to_grid;
  whole.timeline = std::move(part.timeline);
  return whole;
}

}  // namespace wavekiln::timing
