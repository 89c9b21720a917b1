// The text is built and checked, and given the remedies, until it needs none. They go in by
// stages, since a wait may make a later one needless, and also counts as a wait state.
#include "edit/repair/repair.h"

#include <algorithm>
#include <set>

#include "diagnose/code/program.h"
#include "diagnose/diagnosis.h"
#include "diagnose/sieve.h"
#include "edit/repair/assembled.h"
#include "edit/repair/insertions.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using code::Remedy;
using Address = std::uint64_t;

// One for each stage is usual.
constexpr int most_rounds = 16;

enum class Stage : std::uint8_t { barriers, waits, alu_waits, wait_states };

Stage stage_of(const Occurrence& one) {
  const Remedy& remedy = one.fault.remedy;
  if (remedy.counters == isa::Wait())
    return remedy.wait_states == 0 ? Stage::alu_waits : Stage::wait_states;
  return one.text[one.fault.place].is(code::kind::barrier) ? Stage::barriers : Stage::waits;
}

struct Need {
  Stage stage{};
  Address address = 0;
  unsigned line = 0;  // In the original text.
  Remedy remedy;
  std::vector<Address> path;           // As in code::Fault.
  std::optional<Address> end_of_move;  // If its instruction is one.
};

// Three or more moves in a row are one copy of a vector, and there is no work to do between them.
void join_moves(std::span<Need> needs) {
  for (std::size_t first = 0, end = 1; first < needs.size(); first = end++) {
    while (end < needs.size() && needs[end].end_of_move &&
           needs[end - 1].end_of_move == needs[end].address &&
           needs[end].line == needs[end - 1].line + 1)
      ++end;
    if (end - first < 3) continue;
    for (Need& need : needs.subspan(first, end - first)) need.line = needs[first].line;
  }
}

class Repairer {
 public:
  Repairer(const Source& source, const SourceOptions& options, std::span<const std::string> kernels,
           const KnownFindings& known)
      : source_(source),
        options_(options),
        kernels_(kernels),
        known_(known),
        insertions_(source.contents) {}

  Result<Repaired> run() {
    Assembled built = TRY(Assembled::build(source_, options_));
    const Processor& processor = *built.object.target.processor;
    if (!code::Program::can_follow(built.object)) {
      return Diagnostic{Status::not_supported, "not-analysed",
                        cat("there are no rules for ", processor.name), "put its waits in by hand"};
    }
    written_ = insertions_.write(processor);
    const std::multiset branches = branches_in(built);
    for (int round = 0; round < most_rounds && plan(needs_of(built)); ++round) {
      written_ = insertions_.write(processor);
      built = TRY(Assembled::build({source_.name, written_.text}, options_));
      TRY(check_branches(branches, branches_in(built)));
    }
    return Repaired{written_.text, written_.instructions};
  }

 private:
  // The lines of a branch and of its target.
  using Branch = std::pair<unsigned, unsigned>;

  [[nodiscard]] unsigned original_line(unsigned line) const {
    return line < written_.original_lines.size() ? written_.original_lines[line] : 0;
  }

  [[nodiscard]] std::vector<Need> needs_of(const Assembled& built) const {
    KernelList kernels = all_kernels(built.object);
    std::erase_if(kernels, [&](const KernelMetadata* kernel) {
      return !kernels_.empty() && std::ranges::count(kernels_, kernel->name) == 0;
    });
    std::vector<Need> needs;
    Sieve sieve(known_, built.object.target.to_string());
    check_code(built.object, kernels, [&](const Occurrence& one) {
      const AssemblyLine* line = built.line_at(one.address());
      if (sieve(one) || one.fault.remedy == Remedy() || line == nullptr || line->line_before == 0)
        return true;
      Need& need = needs.emplace_back(stage_of(one), one.address(),
                                      original_line(line->line_before), one.fault.remedy);
      if (const code::Op& op = one.text[one.fault.place]; op.info().group == isa::Group::move)
        need.end_of_move = need.address + 4ULL * op.words;
      for (const code::Place place : one.fault.path)
        need.path.push_back(one.text.address_of(place));
      return true;
    });
    return needs;
  }

  // What goes in before one instruction also lies between others, so each gets only what is still
  // lacking. A line of a macro stands for many instructions, and gets what the neediest lacks.
  bool plan(std::vector<Need> needs) {
    if (needs.empty()) return false;
    const Stage stage = std::ranges::min_element(needs, {}, &Need::stage)->stage;
    std::erase_if(needs, [&](const Need& need) { return need.stage != stage; });
    std::ranges::sort(needs, {}, &Need::address);
    if (stage == Stage::waits) join_moves(needs);
    std::map<Address, Remedy> planned;
    std::map<unsigned, int> states_by_line;
    for (Need& need : needs) {
      bool is_covered = false;
      for (const Address address : need.path) {
        const auto earlier = planned.find(address);
        if (earlier == planned.end()) continue;
        need.remedy.wait_states -= earlier->second.wait_states;
        is_covered |= stage == Stage::wait_states ? need.remedy.wait_states <= 0
                                                  : need.remedy == earlier->second;
      }
      if (is_covered) continue;
      Remedy& here = planned[need.address];
      need.remedy.wait_states += here.wait_states;
      here = need.remedy;
      int& on_line = states_by_line[need.line];
      need.remedy.wait_states = std::max(here.wait_states - on_line, 0);
      on_line += need.remedy.wait_states;
      if (need.remedy != Remedy()) insertions_.add(need.line, need.remedy);
    }
    return true;
  }

  [[nodiscard]] std::multiset<Branch> branches_in(const Assembled& built) const {
    std::multiset<Branch> branches;
    code::Program program(built.object);
    for (const KernelMetadata& metadata : built.object.kernels) {
      const auto kernel = program.kernel(metadata);
      if (!kernel) continue;
      code::Faults unused;
      const code::Graph graph = follow(kernel->text, kernel->entries, unused);
      const auto line_at = [&](code::Place place) {
        const AssemblyLine* line = built.line_at(graph.text.address_of(place));
        return line != nullptr && line->file == 0 ? original_line(line->line) : 0;
      };
      for (const code::Block& block : graph.blocks) {
        const code::Place last = graph.text.start_of_instruction(block.end - 1);
        if (graph.text[last].flow == isa::Flow::next) continue;
        for (const code::BlockIndex successor : block.successors)
          branches.emplace(line_at(last), line_at(graph.blocks[successor].begin));
      }
    }
    return branches;
  }

  [[nodiscard]] Result<> check_branches(const std::multiset<Branch>& before,
                                        const std::multiset<Branch>& after) const {
    const auto [old, now] = std::ranges::mismatch(before, after);
    if (old == before.end() && now == after.end()) return {};
    return Diagnostic{.status = Status::compile_failed,
                      .rule = "bad-branch",
                      .message = "this branch would lead elsewhere once instructions are inserted",
                      .fix = "name its target with a label, and not with a number",
                      .location = {source_.name, (old != before.end() ? old : now)->first}};
  }

  const Source& source_;
  const SourceOptions& options_;
  std::span<const std::string> kernels_;
  const KnownFindings& known_;
  Insertions insertions_;
  Insertions::Written written_;
};

}  // namespace

Result<Repaired> repair(const Source& source, const SourceOptions& options,
                        std::span<const std::string> kernels, const KnownFindings& known) {
  return Repairer(source, options, kernels, known).run();
}

}  // namespace wavekiln
