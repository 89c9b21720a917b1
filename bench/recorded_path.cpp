// Gives the timing model a path that a card's trace has recorded. Such a trace has code and counts,
// but no data. For one execution of each instruction, it prints the trace's columns Stall and Idle.
//
//   bench-recorded-path CARD CODE COUNTS WAVES GROUPS
//
// CODE has the bare instructions, and COUNTS a number for each: how often a wave ran it, on
// average. Waves start at the first. The compute unit holds GROUPS workgroups of WAVES waves.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <map>
#include <random>

#include "observe/timing/compute_unit.h"
#include "observe/timing/counted_paths.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

constexpr unsigned replays_per_level = 4;
constexpr std::size_t kept_paths = 32;
constexpr unsigned steps_per_pause = 64;
constexpr unsigned longest_pause = 16;  // In instructions.
// `s_nop 0`, on every card.
constexpr std::string_view pause_code{"\0\0\x80\xbf", 4};

using Usages = std::vector<timing::InstructionUsage>;

// How an instruction shows in a trace.
enum class Token : std::uint8_t {
  none,       // Not at all. Its time goes to the next one.
  issued,     // It is idle until it is ready, and then stalled until its unit takes it.
  immediate,  // It is stalled for all the time since the one before it.
  message,    // It is never stalled.
};

struct RecordedCode {
  unsigned wave_size = 0;
  std::vector<timing::Cost> costs;  // After those of the instructions come the next two.
  std::vector<timing::CountedInstruction> counts;
  std::vector<Token> tokens;
  std::vector<std::string> texts;

  [[nodiscard]] std::uint32_t pause() const { return texts.size(); }
  [[nodiscard]] std::uint32_t first_fetch() const { return texts.size() + 1; }
};

struct Replays {
  Usages usages;
  std::vector<timing::Path> paths;  // Some of those that were replayed, without their pauses.
};

struct Columns {
  double stall = 0;
  double idle = 0;
};

Diagnostic bad_input(std::string message) {
  return {Status::invalid_argument, "usage", std::move(message),
          "run bench-recorded-path CARD CODE COUNTS WAVES GROUPS"};
}

Token token_of(const isa::Instruction& instruction, const timing::Cost& cost) {
  if (cost.issue_cycles == 0) return Token::none;
  if (cost.action == timing::Action::wait_at_barrier) return Token::message;
  if (timing::uses_no_unit(instruction) || cost.action == timing::Action::barrier)
    return Token::immediate;
  return instruction.info().category == isa::Category::other ? Token::message : Token::issued;
}

Result<RecordedCode> read_code(ByteView bytes, std::istream& counts, const timing::CardTiming& card,
                               unsigned wave_size) {
  isa::Decoder decoder(card.processor(), isa::exact_features(card.processor(), wave_size == 32));
  RecordedCode code;
  code.wave_size = wave_size;
  std::map<std::int64_t, std::size_t> index_at;
  std::map<std::size_t, std::int64_t> targets;
  for (std::uint32_t address = 0; address < bytes.size();
       address = code.costs.back().next_address) {
    const auto instruction = decoder.decode(bytes.subspan(address));
    double count = 0;
    if (!instruction || !(counts >> count) || count < 0)
      return bad_input(cat("there is no instruction, or no count, at ", hex(address)));
    const std::size_t index = index_at[address] = code.costs.size();
    const isa::Flow flow = instruction->info().flow;
    code.costs.emplace_back(*instruction, effects_of_last(decoder, *instruction), address, card,
                            wave_size);
    code.counts.push_back({count, flow});
    code.tokens.push_back(token_of(*instruction, code.costs.back()));
    code.texts.push_back(decoder.print_last());
    if (flow == isa::Flow::branch || flow == isa::Flow::conditional_branch ||
        flow == isa::Flow::call) {
      const std::int64_t words = static_cast<std::int16_t>(instruction->bits(isa::Field::simm16));
      targets[index] = code.costs.back().next_address + 4 * words;
    }
  }
  for (const auto& [index, address] : targets) {
    if (index_at.contains(address)) code.counts[index].target = index_at[address];
  }
  for (std::size_t next = code.counts.size(); next-- > 1;) {
    if (code.tokens[next - 1] == Token::none) code.counts[next - 1].count = code.counts[next].count;
  }
  const auto pause = decoder.decode(as_bytes(pause_code));
  if (!pause) return bad_input("the card has no s_nop");
  code.costs.emplace_back(*pause, effects_of_last(decoder, *pause), bytes.size(), card, wave_size);
  code.costs.back().interlocks = {};
  code.costs.push_back(code.costs.back());
  code.costs.back().action = timing::Action::barrier;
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

// A trace does not say where its data was, so this sums replays with the data at each level. In
// half of them the code is in no cache, and a workgroup's waves all wait for its first line.
Replays replay_all(const RecordedCode& code, const timing::CardTiming& card, unsigned waves,
                   unsigned groups) {
  const Occupancy occupancy{static_cast<unsigned>(divide_up(std::uint64_t{groups} * waves, 4))};
  const timing::GridPlan plan({std::uint64_t{groups} * card.compute_units(), waves, 0, occupancy},
                              card);
  timing::CountedPaths paths(code.costs, code.counts, card, code.wave_size);
  Replays replays{Usages(code.costs.size())};
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): every run prints the same.
  for (unsigned turn = 0; turn < replays_per_level; ++turn) {
    for (const timing::Home home : {timing::Home::l2, timing::Home::l3, timing::Home::memory}) {
      timing::Sample sample;
      sample.groups.resize(groups);
      for (unsigned number = 0; number < groups * waves; ++number) {
        const timing::Path path = paths.take();
        std::vector<std::uint32_t>& steps =
            sample.groups[number / waves].emplace_back(with_pauses(path, code, random)).steps;
        if (turn % 2 == 0) steps.insert(steps.begin(), code.first_fetch());
        if (replays.paths.size() < kept_paths) replays.paths.push_back(path);
      }
      const timing::Replay part = replay(card, code.costs, plan, sample, groups, home);
      for (std::size_t index = 0; index < code.costs.size(); ++index)
        replays.usages[index].add(part.instructions[index], 1);
    }
  }
  return replays;
}

double mean(double sum, double count) { return count > 0 ? sum / count : 0; }

// The times of one execution of an instruction, before a trace divides them into its columns.
struct Times {
  double unready;  // While it lacks an operand.
  double held;     // While it waits for a unit or a counter.
  double after;    // From its issue to the next instruction, if it is a branch.
  double at_barrier;
};

// No column has the time in which an instruction sends its operands, or on RDNA that at a barrier.
Times times_of(const timing::InstructionUsage& usage, const timing::Cost& cost, bool is_rdna) {
  using enum timing::Stall;
  const bool is_mfma = cost.pipe == timing::Pipe::matrix && !is_rdna;
  const double unready = is_mfma ? 0 : usage.stalls[dependency];
  const double left_out =
      usage.stalls[branch] + usage.sending_cycles + (is_rdna ? usage.stalls[barrier] : 0);
  const double held = std::max(usage.stalls.total() - unready - left_out, 0.0);
  return {mean(unready, usage.executions), mean(held, usage.executions),
          mean(usage.stalls[branch], usage.executions),
          mean(usage.stalls[barrier], usage.executions)};
}

// One instruction of a path as a trace has it. Those that have no token are part of the next.
struct TracedStep {
  std::uint32_t index;
  double unready;  // Since the end of the one before it.
};

std::vector<TracedStep> traced_steps(const RecordedCode& code, const timing::Path& path,
                                     std::span<const Times> times) {
  std::vector<TracedStep> steps;
  double unready = 0;
  for (const std::uint32_t index : path.steps) {
    unready += times[index].unready;
    if (code.tokens[index] == Token::none) continue;
    steps.push_back({index, std::exchange(unready, times[index].after)});
  }
  return steps;
}

Columns columns_on_cdna(Token token, double unready, double held, const timing::CardTiming& card) {
  if (token == Token::immediate) return {unready + held + card.pipes.issue, 0};
  return token == Token::issued ? Columns{held, unready} : Columns{0, unready + held};
}

// The decoder stretches s_barrier up to the next token. RDNA 4's s_barrier_wait has no token, so
// its time falls to what follows. The cycles for which an instruction keeps its pipe are its own.
double immediate_stall_on_rdna(double cycles, const timing::Cost& before, const Times& its_times) {
  if (before.action == timing::Action::barrier) return 0;
  if (before.action == timing::Action::wait_at_barrier)
    return cycles + its_times.unready + its_times.at_barrier;
  return std::max(cycles - (std::max(before.pipe_cycles, 1U) - 1), 0.0);
}

// A wave counts as stalled only while it has a second instruction ready behind the one that waits.
Columns columns_on_rdna(const RecordedCode& code, std::span<const Times> times,
                        std::span<const TracedStep> steps, std::size_t at) {
  const auto [index, unready] = steps[at];
  const double held = times[index].held;
  if (code.tokens[index] == Token::immediate && at > 0) {
    const std::uint32_t before = steps[at - 1].index;
    return {immediate_stall_on_rdna(unready + held, code.costs[before], times[before]), 0};
  }
  const bool has_second = at + 1 < steps.size() && steps[at + 1].unready < 0.5 &&
                          code.tokens[steps[at + 1].index] == Token::issued;
  return code.tokens[index] == Token::issued && has_second ? Columns{held, unready}
                                                           : Columns{0, unready + held};
}

std::vector<Columns> columns_of_trace(const RecordedCode& code, const Replays& replays,
                                      const timing::CardTiming& card) {
  const bool is_rdna = card.processor().is_rdna();
  std::vector<Times> times(code.costs.size());
  for (std::size_t index = 0; index < times.size(); ++index)
    times[index] = times_of(replays.usages[index], code.costs[index], is_rdna);
  std::vector<Columns> sums(times.size());
  std::vector<double> counts(times.size());
  for (const timing::Path& path : replays.paths) {
    const std::vector<TracedStep> steps = traced_steps(code, path, times);
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const auto [index, unready] = steps[at];
      const Columns one =
          is_rdna ? columns_on_rdna(code, times, steps, at)
                  : columns_on_cdna(code.tokens[index], unready, times[index].held, card);
      sums[index].stall += one.stall;
      sums[index].idle += one.idle;
      ++counts[index];
    }
  }
  std::ranges::transform(sums, counts, sums.begin(), [](const Columns& sum, double count) {
    return Columns{mean(sum.stall, count), mean(sum.idle, count)};
  });
  return sums;
}

// Further digits tell only where the random pauses fell.
double to_two_digits(double cycles) {
  if (cycles < 1) return cycles;
  const double step = std::pow(10, std::floor(std::log10(cycles)) - 1);
  return std::round(cycles / step) * step;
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

  const Replays replays = replay_all(code, card, waves, groups);
  const std::vector<Columns> columns = columns_of_trace(code, replays, card);
  for (std::size_t index = 0; index < code.texts.size(); ++index) {
    const auto [stall, idle] = columns[index];
    std::printf("%.2f\t%.2f\t%s\n", to_two_digits(stall), idle, code.texts[index].c_str());
  }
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
