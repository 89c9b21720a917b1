// Gives the timing model a path that a card's trace has recorded. Such a trace has code and counts,
// but no data. For one execution of each instruction, it prints the trace's columns Stall and Idle.
//
//   bench-recorded-path CARD CODE COUNTS WAVES GROUPS
//
// CODE has the bare instructions, and COUNTS a number for each: how often one wave ran it. The
// compute unit holds GROUPS workgroups of WAVES waves.
#include <cstdio>
#include <fstream>
#include <map>

#include "observe/timing/prediction.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

struct RecordedCode {
  std::vector<timing::Cost> costs;
  std::vector<timing::CountedInstruction> counts;
  std::vector<std::string> texts;
};

Diagnostic bad_input(std::string message) {
  return {Status::invalid_argument, "usage", std::move(message),
          "run bench-recorded-path CARD CODE COUNTS WAVES GROUPS"};
}

Result<RecordedCode> read_code(ByteView bytes, std::istream& counts, const timing::CardTiming& card,
                               unsigned wave_size) {
  isa::Decoder decoder(card.processor(), isa::exact_features(card.processor(), wave_size == 32));
  RecordedCode code;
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
  return code;
}

// A trace calls a wave idle after a branch and while it lacks an operand, and stalled for all the
// time of an instruction that uses no unit.
void print_as_in_trace(const timing::InstructionUsage& usage, const timing::Cost& cost,
                       const timing::CardTiming& card, const std::string& text) {
  using enum timing::Stall;
  const bool uses_unit =
      cost.pipe != timing::Pipe::none || cost.has_access() || cost.action == timing::Action::branch;
  const double idle_cycles =
      usage.stalls[branch] + (cost.pipe == timing::Pipe::matrix ? 0 : usage.stalls[dependency]);
  const double stall_cycles =
      usage.stalls.total() - idle_cycles + (uses_unit ? 0 : usage.executions * card.pipes.issue);
  const double times = std::max(usage.executions, 1.0);
  std::printf("%.2f\t%.2f\t%s\n", stall_cycles / times, idle_cycles / times, text.c_str());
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

  timing::Sample sample;
  sample.groups.resize(groups);
  for (unsigned number = 0; number < groups * waves; ++number) {
    sample.groups[number / waves].push_back(
        path_from_counts(code.costs, code.counts, card, wave_size, number));
  }
  const Occupancy occupancy{static_cast<unsigned>(divide_up(std::uint64_t{groups} * waves, 4))};
  const timing::GridPlan plan({std::uint64_t{groups} * card.compute_units(), waves, 0, occupancy},
                              card);
  // With no buffers known, a warm launch finds all its lines in L2.
  const auto predicted = predict(card, code.costs, plan, sample, timing::Caches::warm);
  for (std::size_t index = 0; index < code.texts.size(); ++index)
    print_as_in_trace(predicted.instructions[index], code.costs[index], card, code.texts[index]);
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
