#include "diagnose/code/graph.h"

#include <algorithm>
#include <map>
#include <set>

#include "diagnose/code/known_addresses.h"
#include "support/text.h"

namespace wavekiln::code {
namespace {

enum class Entry : std::uint8_t { none, launch, call };

class Explorer {
 public:
  Explorer(Text& text, Faults& faults) : text_(text), faults_(faults) {}

  void explore(std::span<const Place> entries, Entry entry) {
    for (const Place place : entries) {
      text_.decode_around(place);
      if (text_.start_of_instruction(place) == place) paths_.push_back({place, {}, entry});
    }
    do {
      while (!paths_.empty()) {
        Path path = paths_.pop_back_val();
        Block& block = block_at(path);
        block.is_entry |= path.entry != Entry::none;
        block.starts_kernel |= path.entry == Entry::launch;
        block.follows_call |= path.entry == Entry::call;
      }
      add_other_callees();
    } while (!paths_.empty());
  }

  // Those of the sorted `functions` whose address was copied on the paths since the last call.
  std::vector<Place> take_copied(std::span<const Place> functions) {
    std::erase_if(copied_,
                  [&](Place place) { return !std::ranges::binary_search(functions, place); });
    return std::exchange(copied_, {});
  }

  Graph finish() {
    report_open_ends();

    // Until now, successors were places.
    Graph graph{text_};
    graph.blocks.reserve(blocks_.size());
    for (auto& [place, block] : blocks_) graph.blocks.push_back(std::move(block));
    for (Block& block : graph.blocks) {
      graph.has_unseen_call |= block.ends_in_call && block.successors.empty();
      for (BlockIndex& successor : block.successors)
        successor = &graph.block_holding(successor) - graph.blocks.data();
    }
    graph.for_each([&](Place, const Op& op) { graph.kinds |= op.kinds; });
    return graph;
  }

 private:
  struct Path {
    Place place = 0;
    KnownAddresses known;
    Entry entry = Entry::none;
    isa::Banks banks = 0;  // A call is taken to leave them as they were.
  };

  // Code that chooses a function puts one of several addresses into a pair, and calls it later.
  void add_other_callees() {
    for (const Place call : calls_) {
      Block& block = std::prev(blocks_.upper_bound(call))->second;
      for (const Place callee : left_in_[text_[call].reads.front().first]) {
        if (!llvm::is_contained(block.successors, callee))
          branch(block, call, text_.address_of(callee), {});
      }
    }
  }

  void note_left_addresses(const KnownAddresses& known) {
    known.for_each([&](unsigned sgpr, std::uint64_t address) {
      const auto place = text_.place_of(address);
      if (!place) return;
      text_.decode_around(*place);
      if (text_.address_of(text_.start_of_instruction(*place)) == address)
        left_in_[sgpr].insert(*place);
    });
  }

  // The first path's banks are carried on too, and the other's should name the same registers.
  void compare_banks(const Path& path, Place limit) {
    const auto is_same = [](const isa::Registers& a, const isa::Registers& b) {
      return a.first == b.first;
    };
    for (Place at = path.place; at < limit && !text_[at].new_banks; at += text_[at].words) {
      const Op& other = text_.in_banks(at, path.banks);
      if (std::ranges::equal(text_[at].reads, other.reads, is_same) &&
          std::ranges::equal(text_[at].writes, other.writes, is_same)) {
        continue;
      }
      return faults_.push_back({.rule = "not-analysed",
                                .severity = Severity::warning,
                                .predicate = "gets here with different banks of VGPRs, and is "
                                             "checked for only one choice",
                                .fix = "put an `s_set_vgpr_msb` where the paths meet",
                                .place = at,
                                .mistake = 4});
    }
  }

  // A function that has no s_setpc can only end the program.
  bool may_return(const Block& call) {
    return call.successors.empty() || llvm::any_of(call.successors, [&](Place callee) {
             const auto [known, is_new] = may_return_.try_emplace(callee, false);
             const Place end = text_.decode_around(callee);
             for (Place at = callee; is_new && at < end; at += text_[at].words)
               known->second |= text_[at].flow == Flow::indirect_branch;
             return known->second;
           });
  }

  Block& block_at(Path& path) {
    const auto [found, is_new] = blocks_.try_emplace(path.place);
    Block& block = found->second;
    // Where paths meet, only the first one's addresses are carried on.
    if (!is_new || (found != blocks_.begin() && std::prev(found)->second.end > path.place)) {
      note_left_addresses(path.known);
      if (text_.processor().has_vgpr_banks())
        compare_banks(path, (is_new ? std::prev(found) : found)->second.end);
    }
    if (!is_new) return block;
    if (found != blocks_.begin() && std::prev(found)->second.end > path.place) {
      split(std::prev(found)->second, path.place, block);
    } else {
      const auto next = std::next(found);
      fill(block, path, next == blocks_.end() ? UINT32_MAX : next->first);
    }
    return block;
  }

  static void split(Block& head, Place place, Block& tail) {
    tail = head;
    tail.begin = place;
    tail.is_entry = tail.starts_kernel = tail.follows_call = false;
    head.end = place;
    head.successors = {place};
    head.has_other_exit = head.ends_in_call = false;
  }

  void fill(Block& block, Path& path, Place next_block) {
    const Place function_end = text_.decode_around(path.place);
    const Place limit = std::min(function_end, next_block);
    const bool has_banks = text_.processor().has_vgpr_banks();
    Place last = block.begin = block.end = path.place;
    do {
      last = block.end;
      if (has_banks) {
        text_.select_banks(last, path.banks);
        path.banks = text_[last].new_banks.value_or(path.banks);
      }
      if (const auto address = path.known.step(text_[last], text_.address_of(last))) {
        if (const auto place = text_.place_of(*address)) copied_.push_back(*place);
      }
      block.end += text_[last].words;
    } while (text_[last].flow == Flow::next && block.end < limit);

    const std::size_t first_branch = paths_.size();
    const bool goes_on = leave(block, last, path.known);
    for (Path& taken : llvm::drop_begin(paths_, first_branch)) taken.banks = path.banks;
    if (!goes_on) return;
    if (block.end == function_end || (block.ends_in_call && text_.ends_function(block.end))) {
      // Nothing need follow a call that does not return.
      if (!block.ends_in_call) open_ends_.push_back(last);
      block.has_other_exit = true;
      return;
    }
    if (!block.ends_in_call) block.successors.push_back(block.end);
    paths_.push_back({block.end, std::move(path.known),
                      block.ends_in_call ? Entry::call : Entry::none, path.banks});
  }

  // Follows a block's last instruction, and says whether control also goes on to the next.
  bool leave(Block& block, Place last, const KnownAddresses& known) {
    const Op& op = text_[last];
    block.ends_in_call = op.flow == Flow::call || op.flow == Flow::indirect_call;
    switch (op.flow) {
      case Flow::next: return true;
      case Flow::branch:
      case Flow::conditional_branch:
      case Flow::call: {
        const std::optional<bool> is_taken = known.takes(op);
        const std::int64_t distance = 4LL * static_cast<std::int16_t>(op.immediate);
        if (is_taken.value_or(true))
          branch(block, last, text_.address_of(block.end) + distance, known);
        if (block.ends_in_call) return may_return(block);
        return op.flow == Flow::conditional_branch && !is_taken.value_or(false);
      }
      case Flow::indirect_branch:
      case Flow::indirect_call:
        if (op.opcode == isa::Opcode::s_add_pc_i64) {
          if (const auto distance = op.constants[0])
            branch(block, last, text_.address_of(block.end) + static_cast<std::int32_t>(*distance),
                   known);
        } else if (const auto target = known.target_of(op)) {
          branch(block, last, *target, known);
        }
        if (block.ends_in_call && !op.reads.empty()) calls_.push_back(last);
        block.has_other_exit |= block.successors.empty();
        may_end_ |= block.successors.empty() && !block.ends_in_call;
        if (!block.ends_in_call) return false;
        may_end_ |= !may_return(block);
        return may_return(block);
      case Flow::end: may_end_ = true; break;
      case Flow::padding: open_ends_.push_back(last); break;
      case Flow::illegal: report_illegal(last); break;
    }
    block.has_other_exit = true;
    return false;
  }

  void branch(Block& block, Place from, std::uint64_t address, const KnownAddresses& known) {
    const auto refuse = [&](std::string predicate, std::optional<Place> split_instruction) {
      block.has_other_exit = true;
      faults_.push_back({"bad-branch", Severity::error, std::move(predicate),
                         "name the target with a label, so that the assembler works out the "
                         "distance; a number goes stale when code is added or removed",
                         from, split_instruction});
    };
    const auto target = text_.place_of(address);
    if (!target) {
      // A compiler leaves a label there for a block that is never reached.
      if (text_.place_of(address - 1) && !block.ends_in_call) {
        block.has_other_exit = true;
        return open_ends_.push_back(from);
      }
      return refuse(cat("branches to ", hex(address), ", which is outside its code"), {});
    }
    text_.decode_around(*target);
    const Place start = text_.start_of_instruction(*target);
    if (text_.address_of(start) != address)
      return refuse("branches into the middle of an instruction", start);
    block.successors.push_back(start);
    paths_.push_back({start, block.ends_in_call ? KnownAddresses() : known});
    if (start <= from) paths_.back().known.forget_numbers();
  }

  // Only for the processors that it emulates does the project know what LLVM wrongly refuses.
  void report_illegal(Place place) {
    faults_.push_back({"illegal-instruction", severity_if_proved(text_.processor().is_emulated()),
                       cat("reaches a word that is no instruction on ", text_.processor().name),
                       "branch around data, and assemble the code for the processor that the "
                       "object names",
                       place});
  }

  // The last instruction at or before `place` that is not there only to fill a gap.
  [[nodiscard]] Place before_padding(Place place) const {
    const auto is_padding = [](const Op& op) {
      return op.is(kind::nop) || op.flow == Flow::padding;
    };
    auto block = std::prev(blocks_.upper_bound(place));
    while (is_padding(text_[place])) {
      if (place == block->first) {
        if (block == blocks_.begin() || std::prev(block)->second.end != place) break;
        --block;
      }
      place = text_.start_of_instruction(place - 1);
    }
    return place;
  }

  // Where another path ends properly, this one may be one that the compiler knew to be dead.
  void report_open_ends() {
    for (const Place end : open_ends_) {
      const Place last = before_padding(end);
      if (text_[last].flow == Flow::call || text_[last].flow == Flow::indirect_call) continue;
      faults_.push_back({"missing-endpgm", severity_if_proved(!may_end_),
                         cat(may_end_ ? "may run" : "runs", " past the end of its code"),
                         "end every path with `s_endpgm`, or in a function with `s_setpc_b64`",
                         last});
    }
  }

  Text& text_;
  Faults& faults_;
  std::map<Place, Block> blocks_;
  llvm::SmallVector<Path> paths_;
  std::vector<Place> open_ends_;
  std::vector<Place> copied_;
  std::vector<Place> calls_;                     // Those through a pair of SGPRs.
  std::map<unsigned, std::set<Place>> left_in_;  // By the pair.
  std::map<Place, bool> may_return_;
  bool may_end_ = false;
};

}  // namespace

const Block& Graph::block_holding(Place place) const {
  return *std::prev(std::ranges::upper_bound(blocks, place, {}, &Block::begin));
}

Graph follow(Text& text, std::span<const Place> entries, Faults& faults) {
  Explorer explorer(text, faults);
  explorer.explore(entries, Entry::launch);
  return explorer.finish();
}

Graph follow_with_guesses(Text& text, std::span<const Place> entries,
                          std::span<const Place> functions, Faults& faults) {
  Explorer explorer(text, faults);
  explorer.explore(entries, Entry::launch);
  std::vector<Place> guesses = explorer.take_copied(functions);
  if (guesses.empty()) explorer.explore(functions, Entry::call);
  for (; !guesses.empty(); guesses = explorer.take_copied(functions))
    explorer.explore(guesses, Entry::call);
  return explorer.finish();
}

}  // namespace wavekiln::code
