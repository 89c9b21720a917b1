#include "observe/timing/counted_paths.h"

#include <algorithm>

namespace wavekiln::timing {
namespace {

constexpr double rounding_error = 1e-6;
// Counts that contradict one another could make a loop endless. This many times their sum ends it.
constexpr double longest_path = 16;
constexpr unsigned passes_over_branches = 8;

unsigned dwords_moved(const Cost& cost) {
  const bool is_load = cost.touch == isa::Touch::load;
  for (const isa::Registers& registers : is_load ? cost.writes : cost.reads) {
    if (is_load || registers.field == isa::Field::vdata || registers.field == isa::Field::data0)
      return registers.count;
  }
  return 1;
}

bool is_call(isa::Flow flow) { return flow == isa::Flow::call || flow == isa::Flow::indirect_call; }

}  // namespace

CountedPaths::CountedPaths(std::span<const Cost> costs, std::span<const CountedInstruction> code,
                           const CardTiming& card, unsigned wave_size)
    : costs_(costs),
      code_(code),
      line_bytes_(card.line_bytes),
      wave_size_(wave_size),
      traffic_(code.size()) {
  for (const CountedInstruction& instruction : code)
    most_steps_ += longest_path * instruction.count;
  find_jumps();
  find_entries();
}

double CountedPaths::count_at(std::size_t index) const {
  return index < code_.size() ? code_[index].count : 0;
}

double CountedPaths::jumps_to(std::size_t index) const {
  double sum = 0;
  for (std::size_t from = 0; from < code_.size(); ++from)
    sum += code_[from].target == index ? traffic_[from].jumps : 0;
  return sum;
}

// A branch falls through as often as the next instruction runs without having been jumped to.
void CountedPaths::find_jumps() {
  for (unsigned pass = 0; pass < passes_over_branches; ++pass) {
    for (std::size_t index = 0; index < code_.size(); ++index) {
      const auto& [count, flow, target] = code_[index];
      if (!target) continue;
      const double falls =
          flow == isa::Flow::conditional_branch ? count_at(index + 1) - jumps_to(index + 1) : 0;
      traffic_[index].jumps = std::clamp(count - falls, 0.0, std::min(count, count_at(*target)));
    }
  }
}

void CountedPaths::find_entries() {
  for (std::size_t index = 1; index < code_.size(); ++index) {
    const auto& [count, flow, target] = code_[index - 1];
    double falls = 0;
    if (flow == isa::Flow::next || is_call(flow)) falls = count;
    if (flow == isa::Flow::conditional_branch) falls = count - traffic_[index - 1].jumps;
    traffic_[index].unexplained = count_at(index) - falls - jumps_to(index);
  }
}

// The rarer way comes last, as the way out of a loop does.
bool CountedPaths::is_taken(std::size_t index) {
  Traffic& traffic = traffic_[index];
  const double part = traffic.jumps / code_[index].count;
  const bool is_usual = part == 0.5 ? code_[index].target <= index : part > 0.5;
  traffic.credit += is_usual ? 1 - part : part;
  if (traffic.credit < 1 - rounding_error) return is_usual;
  --traffic.credit;
  return !is_usual;
}

// The one that is furthest behind its count, and of those the nearest.
std::size_t CountedPaths::entry_after(std::size_t index) {
  const auto part_done = [&](std::size_t at) {
    return traffic_[at].entered / traffic_[at].unexplained;
  };
  std::size_t best = code_.size();
  for (std::size_t distance = 1; distance <= code_.size(); ++distance) {
    const std::size_t at = (index + distance) % code_.size();
    if (traffic_[at].unexplained < rounding_error) continue;
    if (best == code_.size() || part_done(at) < part_done(best)) best = at;
  }
  if (best < code_.size()) ++traffic_[best].entered;
  return best;
}

// Gives the next instruction, or the size of the code if there is none.
std::size_t CountedPaths::follow(std::size_t index, std::vector<std::size_t>& returns) {
  using enum isa::Flow;
  const auto& [count, flow, target] = code_[index];
  if (is_call(flow)) returns.push_back(index + 1);
  switch (flow) {
    case next: return index + 1;
    case conditional_branch: return target && is_taken(index) ? *target : index + 1;
    case branch:
    case call: return target.value_or(code_.size());
    case indirect_call: return entry_after(index);
    case indirect_branch: {
      if (returns.empty()) return entry_after(index);
      const std::size_t back = returns.back();
      returns.pop_back();
      return back;
    }
    default: return code_.size();
  }
}

void CountedPaths::add_access(Path& path, const Cost& cost) const {
  const bool is_scalar = cost.action == Action::scalar_memory;
  Access& access = path.accesses.emplace_back();
  access.bytes = 4 * dwords_moved(cost) * (is_scalar ? 1 : wave_size_);
  access.is_in_lds = cost.action == Action::lds;
  access.cycles = access.least_cycles =
      divide_up(access.bytes, access.is_in_lds ? 128 : segment_bytes);
  if (access.is_in_lds) return;
  access.lines = divide_up(access.bytes, line_bytes_);
  for (unsigned line = 0; line < access.lines; ++line) {
    path.lines.push_back(is_scalar ? arguments_end + std::uint64_t{cost.address} * line_bytes_
                                   : (waves_ << 32) + path.lines.size() * line_bytes_);
  }
}

Path CountedPaths::take() {
  ++waves_;
  Path path;
  std::vector<std::size_t> returns;
  for (std::size_t index = 0;
       count_at(index) > 0 && static_cast<double>(path.steps.size()) < most_steps_;
       index = follow(index, returns)) {
    path.steps.push_back(index);
    if (costs_[index].has_access()) add_access(path, costs_[index]);
  }
  return path;
}

}  // namespace wavekiln::timing
