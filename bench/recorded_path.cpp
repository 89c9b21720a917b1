// Gives the timing model a path that a card's trace has recorded. Such a trace has code and counts,
// but no data. For one execution of each instruction, it prints the trace's columns Stall and Idle.
//
//   bench-recorded-path CARD CODE COUNTS WAVES GROUPS
//
// CODE has the bare instructions, and COUNTS a number for each: how often one wave ran it. The
// compute unit holds GROUPS workgroups of WAVES waves.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>
#include <random>

#include "observe/timing/compute_unit.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

constexpr unsigned replays_per_level = 4;
constexpr unsigned steps_per_pause = 64;
constexpr unsigned longest_pause = 16;  // In instructions.
// `s_nop 0`, on every card.
constexpr std::string_view pause_code{"\0\0\x80\xbf", 4};

using Usages = std::vector<timing::InstructionUsage>;

struct RecordedCode {
  unsigned wave_size = 0;
  std::vector<timing::Cost> costs;  // One more than there are instructions: the last is a pause.
  std::vector<timing::CountedInstruction> counts;
  std::vector<std::string> texts;

  [[nodiscard]] std::uint32_t pause() const { return costs.size() - 1; }
  [[nodiscard]] timing::Path path(const timing::CardTiming& card, unsigned wave) const {
    return path_from_counts(costs, counts, card, wave_size, wave);
  }
};

Diagnostic bad_input(std::string message) {
  return {Status::invalid_argument, "usage", std::move(message),
          "run bench-recorded-path CARD CODE COUNTS WAVES GROUPS"};
}

Result<RecordedCode> read_code(ByteView bytes, std::istream& counts, const timing::CardTiming& card,
                               unsigned wave_size) {
  isa::Decoder decoder(card.processor(), isa::exact_features(card.processor(), wave_size == 32));
  RecordedCode code;
  code.wave_size = wave_size;
  std::map<std::int64_t, int> index_at;
  std::map<int, std::int64_t> targets;
  for (std::uint32_t address = 0; address < bytes.size();
       address = code.costs.back().next_address) {
    const auto instruction = decoder.decode(bytes.subspan(address));
    double count = 0;
    if (!instruction || !(counts >> count))
      return bad_input(cat("there is no instruction, or no count, at ", hex(address)));
    const int index = index_at[address] = static_cast<int>(code.costs.size());
    code.costs.emplace_back(*instruction, effects_of_last(decoder, *instruction), address, card,
                            wave_size);
    code.counts.push_back({count});
    code.texts.push_back(decoder.print_last());
    const isa::Flow flow = instruction->info().flow;
    if (flow == isa::Flow::branch || flow == isa::Flow::conditional_branch) {
      const std::int64_t words = static_cast<std::int16_t>(instruction->bits(isa::Field::simm16));
      targets[index] = code.costs.back().next_address + 4 * words;
    }
  }
  for (const auto& [index, address] : targets) {
    if (index_at.contains(address)) code.counts[index].target = index_at[address];
  }
  const auto pause = decoder.decode(as_bytes(pause_code));
  if (!pause) return bad_input("the card has no s_nop");
  code.costs.emplace_back(*pause, effects_of_last(decoder, *pause), bytes.size(), card, wave_size);
  return code;
}

// On a card, waves drift apart for reasons that a path does not hold. Without pauses, they would
// stay in step here, and always meet at the same few instructions.
timing::Path with_pauses(timing::Path path, const RecordedCode& code, std::minstd_rand& random) {
  std::vector<std::uint32_t> steps;
  bool may_pause = false;
  for (const std::uint32_t step : path.steps) {
    if (may_pause && random() % steps_per_pause == 0)
      steps.insert(steps.end(), 1 + random() % longest_pause, code.pause());
    steps.push_back(step);
    // The step after a branch tells whether it was taken.
    may_pause = code.costs[step].action != timing::Action::branch;
  }
  path.steps = std::move(steps);
  return path;
}

// A trace does not say where its data was, so this sums replays with the data at each level.
Usages replay_all(const RecordedCode& code, const timing::CardTiming& card, unsigned waves,
                  unsigned groups) {
  const Occupancy occupancy{static_cast<unsigned>(divide_up(std::uint64_t{groups} * waves, 4))};
  const timing::GridPlan plan({std::uint64_t{groups} * card.compute_units(), waves, 0, occupancy},
                              card);
  Usages usages(code.costs.size());
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): every run prints the same.
  for (unsigned turn = 0; turn < replays_per_level; ++turn) {
    for (const timing::Home home : {timing::Home::l2, timing::Home::l3, timing::Home::memory}) {
      timing::Sample sample;
      sample.groups.resize(groups);
      for (unsigned number = 0; number < groups * waves; ++number)
        sample.groups[number / waves].push_back(with_pauses(code.path(card, number), code, random));
      const timing::Replay part = replay(card, code.costs, plan, sample, groups, home);
      for (std::size_t index = 0; index < usages.size(); ++index)
        usages[index].add(part.instructions[index], 1);
    }
  }
  return usages;
}

double mean(double sum, double count) { return sum / std::max(count, 1.0); }

// For one execution of each instruction, how long the branch before it delays it.
std::vector<double> delays_by_branches(const timing::Path& path, const Usages& usages) {
  std::vector<double> delays(usages.size());
  std::vector<double> times(usages.size());
  double delay = 0;
  for (const std::uint32_t step : path.steps) {
    delays[step] += delay;
    ++times[step];
    delay = mean(usages[step].stalls[timing::Stall::branch], usages[step].executions);
  }
  std::ranges::transform(delays, times, delays.begin(), mean);
  return delays;
}

// A trace calls a wave idle after a branch and while it lacks an operand. An instruction that uses
// no unit is stalled for all the time since the one before it. Neither column has the time in which
// an instruction sends its operands, or on RDNA the time at a barrier.
void print_as_in_trace(const timing::InstructionUsage& usage, const timing::Cost& cost,
                       double branch_delay, const timing::CardTiming& card,
                       const std::string& text) {
  using enum timing::Stall;
  const bool uses_unit =
      cost.pipe != timing::Pipe::none || cost.has_access() || cost.action == timing::Action::branch;
  const double for_operands = cost.pipe == timing::Pipe::matrix ? 0 : usage.stalls[dependency];
  const double left_out = usage.stalls[branch] + usage.sending_cycles +
                          (card.processor().is_rdna() ? usage.stalls[barrier] : 0);
  double idle_cycles = mean(for_operands, usage.executions) + branch_delay;
  double stall_cycles =
      std::max(mean(usage.stalls.total() - for_operands - left_out, usage.executions), 0.0);
  if (!uses_unit && usage.executions > 0)
    stall_cycles += std::exchange(idle_cycles, 0) + card.pipes.issue;
  std::printf("%.2f\t%.2f\t%s\n", stall_cycles, idle_cycles, text.c_str());
}

Result<> print_stalls(std::span<char* const> words) {
  if (words.size() != 5) return bad_input("it takes five arguments");
  const timing::CardTiming& card =
      *TRY(timing::card_timing(words[0], default_emulated_processor()));
  const unsigned waves = parse_number<std::uint8_t>(words[3]).value_or(0);
  const unsigned groups = parse_number<std::uint8_t>(words[4]).value_or(0);
  if (waves == 0 || groups == 0) return bad_input("WAVES or GROUPS is not from 1 to 255");
  const unsigned wave_size = card.processor().has_wave32 ? 32 : 64;
  const std::string bytes = TRY(read_file(words[1]));
  std::ifstream counts(words[2]);
  const RecordedCode code = TRY(read_code(as_bytes(bytes), counts, card, wave_size));

  const Usages usages = replay_all(code, card, waves, groups);
  const std::vector<double> delays = delays_by_branches(code.path(card, 0), usages);
  for (std::size_t index = 0; index < code.texts.size(); ++index)
    print_as_in_trace(usages[index], code.costs[index], delays[index], card, code.texts[index]);
  return {};
}

}  // namespace
}  // namespace wavekiln

int main(int count, char** words) try {
  wavekiln::print_stalls({words + 1, words + count}).value();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
