#include "edit/disasm/code_references.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <set>

#include "edit/disasm/register_use.h"

namespace wavekiln::disasm {
namespace {

using Direction = CodeReferences::Direction;
using Table = CodeReferences::Table;

std::int64_t branch_target(ByteView code, std::uint64_t at) {
  return static_cast<std::int64_t>(at) + 4 + 4LL * load<std::int16_t>(&code[at]);
}

// An SGPR's value, as a constant plus perhaps something unknown.
struct Number {
  struct Literal {
    std::uint64_t offset;
    bool is_negated;
  };

  std::int64_t constant = 0;
  bool is_variable = true;
  bool is_computed = false;
  // It is the absolute value of a constant that was not negative. Tensile has such code on the side
  // of a branch that is never taken.
  bool is_dead = false;
  Direction direction = Direction::forwards;  // Of the unknown part.
  std::optional<Literal> literal;             // One that is part of the constant.
  std::optional<Table> table;                 // Where the whole of the unknown part comes from.

  Number operator-() const {
    Number it = *this;
    it.constant = -constant;
    if (it.literal) it.literal->is_negated = !it.literal->is_negated;
    it.direction = direction == Direction::forwards ? Direction::backwards : Direction::either;
    it.table.reset();
    return it;
  }

  Number operator+(const Number& other) const {
    Number sum = is_variable ? *this : other;
    if (is_variable && other.is_variable) {
      sum.table.reset();
      if (direction != other.direction) sum.direction = Direction::either;
    }
    sum.constant = constant + other.constant;
    sum.literal = literal ? literal : other.literal;
    sum.is_dead = is_dead || other.is_dead;
    sum.is_computed = true;
    return sum;
  }
};

// The low half of an address that comes from an s_getpc.
struct Pointer {
  std::uint64_t get_pc = 0;
  std::int64_t position = 0;
  bool is_plain_pc = true;  // No constant has been added.
  Number rest{.is_variable = false};

  // From the last place that a label could mark.
  [[nodiscard]] CodeReferences::Span span_to(std::int64_t to) const {
    return {is_plain_pc && to >= position ? static_cast<std::int64_t>(get_pc) : position, to};
  }
};

// Goes through the code once, from top to bottom. A forward branch takes the pointers along.
class Follower {
 public:
  Follower(ByteView code, IsRelocated is_relocated, CodeReferences& found)
      : code_(code), is_relocated_(is_relocated), found_(found) {}

  void see(std::uint64_t at, const Entry& entry) {
    at_ = at;
    arrive();
    const ScalarRole& it = entry.scalar;
    switch (it.role) {
      case Role::branch: depart(branch_target(code_, at)); break;
      case Role::indirect: jump(it.sources[0].value); break;
      case Role::move: return move(it);
      case Role::add:
      case Role::subtract: return add(it);
      case Role::carry: carry(it); break;
      case Role::absolute: return set(it, absolute(number_in(it.sources[0])));
      case Role::load: return set(it, {.table = table_read_by(it)});
      default: check_no_plain_pc_is_read(entry); break;
    }
    if (it.role == Role::arithmetic) return set(it, {.is_computed = true});
    forget(it);
    if (it.role == Role::get_pc) {
      state_.pointers[it.destination] = {at, static_cast<std::int64_t>(at) + 4};
      unused_.insert(at);
    }
    if (!it.falls_through) state_ = State();
  }

  void finish() { found_.has_unknown_address |= !unused_.empty(); }

 private:
  struct State {
    llvm::SmallDenseMap<unsigned, Pointer, 4> pointers;
    llvm::SmallDenseMap<unsigned, Number, 4> numbers;
  };

  void depart(std::int64_t target) {
    if (state_.pointers.empty() || std::cmp_less_equal(target, at_)) return;
    State& there = ahead_[target];
    there.pointers.insert(state_.pointers.begin(), state_.pointers.end());
    for (const auto& held : state_.numbers) {
      if (held.second.literal || held.second.table) there.numbers.insert(held);
    }
  }

  void arrive() {
    for (; !ahead_.empty() && ahead_.begin()->first <= at_; ahead_.erase(ahead_.begin())) {
      const State& brought = ahead_.begin()->second;
      state_.pointers.insert(brought.pointers.begin(), brought.pointers.end());
      state_.numbers.insert(brought.numbers.begin(), brought.numbers.end());
    }
  }

  void forget(const ScalarRole& it) {
    for (unsigned sgpr = it.destination; sgpr < it.destination + it.written; ++sgpr) {
      state_.pointers.erase(sgpr);
      state_.numbers.erase(sgpr);
    }
  }

  void set(const ScalarRole& it, const Number& number) {
    forget(it);
    if (it.written != 0) state_.numbers[it.destination] = number;
  }

  [[nodiscard]] std::optional<Pointer> pointer_in(const ScalarSource& source) const {
    if (source.kind != ScalarSource::Kind::sgpr) return std::nullopt;
    const auto found = state_.pointers.find(source.value);
    return found != state_.pointers.end() ? std::optional(found->second) : std::nullopt;
  }

  [[nodiscard]] Number number_in(const ScalarSource& source) const {
    using enum ScalarSource::Kind;
    if (source.kind == sgpr) return state_.numbers.lookup(source.value);
    Number number{.constant = source.value, .is_variable = source.kind == other};
    if (source.kind == literal) number.literal = {at_ + 4, false};
    return number;
  }

  static Number absolute(const Number& number) {
    if (number.is_variable) return {};
    return number.constant < 0 ? -number : Number{.is_dead = true};
  }

  void move(const ScalarRole& it) {
    const auto pointer = pointer_in(it.sources[0]);
    set(it, number_in(it.sources[0]));
    if (pointer) state_.pointers[it.destination] = *pointer;
  }

  void add(const ScalarRole& it) {
    const bool subtracts = it.role == Role::subtract;
    std::optional<Pointer> pointer = pointer_in(it.sources[0]);
    const std::optional<Pointer> second = pointer_in(it.sources[1]);
    const bool is_swapped = !pointer && second && !subtracts;
    if (is_swapped) pointer = second;
    if (second && !is_swapped && second->is_plain_pc) found_.has_unknown_address = true;
    Number step = number_in(it.sources[is_swapped ? 0 : 1]);
    if (subtracts) step = -step;

    carrying_.reset();
    if (!pointer) return set(it, number_in(it.sources[0]) + step);
    forget(it);
    if (step.is_dead || !advance(*pointer, step, it.written == 2)) return;
    state_.pointers[it.destination] = *pointer;
    if (step.is_variable) carrying_ = {.sgpr = it.destination};
  }

  // False if the pointer then leads to where only the linker knows.
  bool advance(Pointer& pointer, const Number& step, bool is_wide) {
    unused_.erase(pointer.get_pc);
    const std::int64_t target = pointer.position + step.constant;
    if (pointer.is_plain_pc && step.literal) {
      const auto [offset, is_negated] = *step.literal;
      const std::int64_t distance = is_negated ? -step.constant : step.constant;
      record({.get_pc = pointer.get_pc,
              .low_literal = offset,
              .target = target,
              .addend = load<std::int32_t>(&code_[offset]) - distance,
              .is_negated = is_negated,
              .is_usual = offset == at_ + 4 && !is_negated && !pointer.rest.is_variable,
              .is_wide = is_wide});
      if (is_relocated_(offset)) return false;
    } else if (step.constant != 0) {
      found_.spans.push_back(pointer.span_to(target));
    }
    pointer.is_plain_pc &= step.constant == 0 && !step.literal;
    pointer.position = target;
    pointer.rest = pointer.rest + step;
    return true;
  }

  void record(const CodeReferences::Address& address) {
    const auto [known, is_new] =
        by_literal_.try_emplace(address.low_literal, found_.addresses.size());
    if (is_new) found_.addresses.push_back(address);
    const CodeReferences::Address& first = found_.addresses[known->second];
    found_.has_unknown_address |= first.get_pc != address.get_pc || first.target != address.target;
    if (address.low_literal == at_ + 4 && !address.is_wide) carrying_ = {.address = known->second};
  }

  void carry(const ScalarRole& it) {
    const std::optional<Carrying> low = std::exchange(carrying_, std::nullopt);
    if (!low) return;
    const auto has = [&](auto test) { return std::ranges::any_of(it.sources, test); };
    using enum ScalarSource::Kind;
    if (low->address && has([](const ScalarSource& source) { return source.kind == literal; }))
      found_.addresses[*low->address].high_literal = at_ + 4;
    // With a high half of its own, what was added may be negative.
    const auto pointer = low->sgpr ? state_.pointers.find(*low->sgpr) : state_.pointers.end();
    const auto is_zero = [&](const ScalarSource& source) {
      const Number number = number_in(source);
      return !number.is_variable && number.constant == 0;
    };
    if (pointer != state_.pointers.end() && !has(is_zero))
      pointer->second.rest.direction = Direction::either;
  }

  std::optional<Table> table_read_by(const ScalarRole& it) {
    const auto pointer = pointer_in(it.sources[0]);
    if (!pointer) return std::nullopt;
    unused_.erase(pointer->get_pc);
    const std::int64_t start = pointer->position + it.sources[1].value;
    if (start != pointer->position || pointer->is_plain_pc)
      found_.spans.push_back(pointer->span_to(start));
    // With no literal to say where it is, the data may be anywhere after the code.
    found_.has_unknown_address |= pointer->is_plain_pc && start == pointer->position;
    if (it.written > 2) return std::nullopt;
    return Table{start, 4U * it.written};
  }

  void jump(unsigned sgpr) {
    const auto found = state_.pointers.find(sgpr);
    if (found == state_.pointers.end()) {
      found_.has_unknown_address |= state_.numbers.lookup(sgpr).is_computed;
      return;
    }
    const Pointer& pointer = found->second;
    unused_.erase(pointer.get_pc);
    if (!pointer.rest.is_variable) return;
    found_.jumps.push_back(
        {at_, pointer.span_to(pointer.position), pointer.rest.direction, pointer.rest.table});
  }

  void check_no_plain_pc_is_read(const Entry& entry) {
    for (const auto& [sgpr, pointer] : state_.pointers) {
      if (!pointer.is_plain_pc) continue;
      const std::size_t sources = entry.scalar.written != 0 ? entry.text.find(',') : 0;
      found_.has_unknown_address |=
          sources != std::string_view::npos && names_sgpr(entry.text.substr(sources), sgpr);
    }
  }

  // What the last addition was part of, for the one that takes its carry.
  struct Carrying {
    std::optional<std::size_t> address;
    std::optional<unsigned> sgpr;
  };

  ByteView code_;
  IsRelocated is_relocated_;
  CodeReferences& found_;
  std::uint64_t at_ = 0;
  State state_;
  std::map<std::uint64_t, State> ahead_;  // By the target of the branch.
  std::optional<Carrying> carrying_;
  std::set<std::uint64_t> unused_;  // Each s_getpc that has led to nothing yet.
  llvm::DenseMap<std::uint64_t, std::size_t> by_literal_;
};

}  // namespace

CodeReferences find_code_references(Dictionary& dictionary, ByteView code,
                                    IsRelocated is_relocated) {
  CodeReferences found;
  bool has_addresses = false;
  for_each_instruction(dictionary, code, [&](std::uint64_t at, const Entry& entry) {
    if (entry.is_branch()) found.branches.push_back({at, branch_target(code, at)});
    has_addresses |= entry.scalar.role == Role::get_pc || entry.scalar.role == Role::indirect;
  });
  if (!has_addresses) return found;
  Follower follower(code, is_relocated, found);
  for_each_instruction(dictionary, code,
                       [&](std::uint64_t at, const Entry& entry) { follower.see(at, entry); });
  follower.finish();
  return found;
}

}  // namespace wavekiln::disasm
