// Pairs the launches of two runs, and then their buffers. Only elements that a launch changed, in
// either run, are held against it, so garbage that the host left in a buffer is no difference.
#include "cli/run_comparison.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "cli/run_history.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

using observe::Snapshot;
using Moment = ProcessHistory::Moment;
using Value = std::array<std::byte, sizeof(std::uint64_t)>;

// How a buffer's elements are read, and how far they may differ.
class Reading {
 public:
  Reading(std::string_view own_name, const ElementType* chosen, double tolerance) {
    const ElementType* own = find_element_type(own_name);
    // Bytes and shorts often stand for other things.
    const bool is_raw = own == nullptr || (!own->is_float() && own->size <= 2);
    type_ = is_raw && chosen != nullptr ? chosen : own;
    is_assumed_ = type_ != own;
    if (type_ != nullptr && (type_->is_float() || type_ == chosen)) tolerance_ = tolerance;
  }

  [[nodiscard]] std::string type_name() const { return std::string(type_ ? type_->name : ""); }
  [[nodiscard]] std::uint64_t size() const { return type_ != nullptr ? type_->size : 4; }

  [[nodiscard]] bool are_close(const Value& first, const Value& second) const {
    if (tolerance_ == 0) return false;
    const long double a = type_->get(first.data());
    const long double b = type_->get(second.data());
    return !(is_assumed_ && (looks_like_integer(a) || looks_like_integer(b))) &&
           is_close(b, a, tolerance_);
  }

  [[nodiscard]] std::string spell(const Value& value) const {
    if (type_ != nullptr) return type_->format(value.data());
    return cat(hex(load<std::uint32_t>(value.data())), " (",
               find_element_type("i32")->format(value.data()), " as i32, ",
               find_element_type("f32")->format(value.data()), " as f32)");
  }

 private:
  // Read as a float, an ordinary integer is tiny or NaN, and all the tiny ones are close.
  [[nodiscard]] bool looks_like_integer(long double value) const {
    if (!type_->is_float() || type_->size < 4) return false;
    return std::isnan(value) || (value != 0 && std::abs(value) < FLT_MIN / FLT_EPSILON);
  }

  const ElementType* type_ = nullptr;
  bool is_assumed_ = false;
  double tolerance_ = 0;
};

class Comparer {
 public:
  const std::array<RecordedRun, 2>& runs;
  std::array<RunHistory, 2> histories;
  const ElementType* chosen_type;
  double tolerance;
  RunComparison result{};
  std::string first_other_input{};
  // For each run, what its buffers are called in the other, where a launch has shown that.
  std::array<std::map<std::pair<const ProcessHistory*, std::string>, std::string>, 2> partners{};

  RunComparison run() {
    std::map<RecordedLaunch::Place, const RecordedLaunch*> unpaired;
    for (const RecordedLaunch& launch : histories[1].launches) unpaired[launch.place] = &launch;
    for (const RecordedLaunch& launch : histories[0].launches) {
      const auto other = unpaired.extract(launch.place);
      result.difference = compare_launch({&launch, other ? other.mapped() : nullptr});
      if (result.difference) return result;
      ++result.launches;
      result.kernels.insert(launch.before().kernel);
    }
    if (!unpaired.empty()) result.difference = compare_launch({nullptr, unpaired.begin()->second});
    return result;
  }

 private:
  using Launches = std::array<const RecordedLaunch*, 2>;
  using Names = std::array<std::string, 2>;

  [[nodiscard]] std::uint64_t number() const { return result.launches + 1; }

  // `of` gives what is to be said of each run.
  RunDifference differ(const std::string& message, auto of, std::string fix) const {
    return {number(),
            {Status::kernel_fault, "runs-differ", message, std::move(fix),
             cat(quote(runs[0].name), ": ", of(0), '\n', quote(runs[1].name), ": ", of(1))}};
  }

  std::optional<RunDifference> compare_launch(const Launches& launches) {
    const auto shape = [&](unsigned side) {
      return launches[side] != nullptr ? launches[side]->before().launch : "none";
    };
    if (shape(0) != shape(1)) {
      return differ(cat("launch ", number(), " is not the same in both runs"), shape,
                    "compare programs that differ only in their kernels, and see why the host went "
                    "on differently");
    }
    const std::string title = cat("launch ", number(), " (", shape(0), ')');
    const Snapshot cut{.fault = "the program died meanwhile"};
    const auto after = [&](unsigned side) -> const Snapshot& {
      const std::optional<Moment> end = launches[side]->end;
      return end ? launches[side]->process->snapshots()[*end] : cut;
    };
    if (!after(0).fault.empty() || !after(1).fault.empty()) {
      const bool is_alike = after(0).fault == after(1).fault;
      RunDifference difference = differ(
          title + (is_alike ? " fails in both runs" : " ends differently"),
          [&](unsigned side) { return after(side).fault.empty() ? "finished" : after(side).fault; },
          "run the failing one with `wavekiln run --check`");
      if (is_alike) difference.diagnostic.rule = "runs-incomplete";
      if (after(0).fault.empty() && launches[1]->end) difference.requests = requests_for(launches);
      return difference;
    }

    pair_arguments(launches);
    if (first_other_input.empty()) note_other_input(launches);
    if (auto difference = compare_buffers(title, launches)) return difference;
    if (after(0).printed == after(1).printed) return std::nullopt;
    const std::string_view printed = after(0).printed;
    const std::size_t same = std::ranges::mismatch(printed, after(1).printed).in1 - printed.begin();
    const auto line = std::ranges::count(printed.substr(0, same), '\n');
    return differ(
        title + " is the first to differ, in what it prints",
        [&](unsigned side) { return quote(split(after(side).printed, '\n')[line]); },
        "find the instruction with --trace");
  }

  static std::array<observe::FlowRequest, 2> requests_for(const Launches& launches) {
    const auto of = [](const Snapshot& before) {
      return observe::FlowRequest{.launch = before.number, .kernel = before.kernel};
    };
    return {of(launches[0]->before()), of(launches[1]->before())};
  }

  // The host may have made them in another order.
  void pair_arguments(const Launches& launches) {
    std::map<std::uint64_t, Names> by_pointer;
    for (const unsigned side : {0, 1}) {
      for (const Snapshot::Buffer& buffer : launches[side]->before().buffers) {
        if (!buffer.argument.empty()) by_pointer[buffer.pointer_offset][side] = buffer.name;
      }
    }
    for (const auto& [offset, names] : by_pointer) {
      if (names[0].empty() || names[1].empty()) continue;
      for (const unsigned side : {0, 1})
        partners[side][{launches[side]->process, names[side]}] = names[1 - side];
    }
  }

  // Both names of one run's buffer. The other run's is empty if it has no such buffer.
  [[nodiscard]] Names names_of(const Launches& launches, unsigned side,
                               const std::string& name) const {
    const auto partner_of = [&](unsigned own, const std::string& buffer) {
      const auto known = partners[own].find({launches[own]->process, buffer});
      return known != partners[own].end() ? known->second : buffer;
    };
    Names names;
    names[side] = name;
    const std::string other = partner_of(side, name);
    if (partner_of(1 - side, other) == name && launches[1 - side]->process->size_of(other))
      names[1 - side] = other;
    return names;
  }

  void note_other_input(const Launches& launches) {
    for (const Snapshot::Buffer& buffer : launches[0]->before().buffers) {
      const Names names = names_of(launches, 0, buffer.name);
      if (launches[1]->process->size_of(names[1]) != buffer.size) continue;
      for (const auto& [offset, bytes] : buffer.changes) {
        const std::byte* other = launches[1]->process->chunk(names[1], offset, launches[1]->start);
        if (std::memcmp(bytes.data(), other, bytes.size()) == 0) continue;
        first_other_input = cat("the host had already put other values in ", buffer.name,
                                ", before launch ", number());
        return;
      }
    }
  }

  std::optional<RunDifference> compare_buffers(const std::string& title, const Launches& launches) {
    std::map<Names, std::set<std::uint64_t>> changed;
    for (const unsigned side : {0, 1}) {
      const RecordedLaunch& launch = *launches[side];
      for (Moment moment = launch.start + 1; moment <= launch.end; ++moment) {
        for (const Snapshot::Buffer& buffer : launch.process->snapshots()[moment].buffers) {
          if (buffer.changes.empty()) continue;
          auto& offsets = changed[names_of(launches, side, buffer.name)];
          for (const Snapshot::Chunk& chunk : buffer.changes) offsets.insert(chunk.offset);
        }
      }
    }
    for (const auto& [names, offsets] : changed) {
      const auto size = [&](unsigned side) {
        return launches[side]->process->size_of(names[side]);
      };
      if (size(0) != size(1)) {
        return differ(
            title + " writes to a buffer that the runs do not have in common",
            [&](unsigned side) {
              return size(side)
                         ? cat(names[side], ", of ", count_of(size(side).value_or(0), "byte"))
                         : "none like it";
            },
            "compare programs whose allocations and variables are the same");
      }
      const auto element = first_difference(launches, names, offsets);
      if (!element) continue;
      RunDifference difference = explain(title, *element);
      if (!first_other_input.empty()) return difference;
      for (unsigned side = 0;
           observe::FlowRequest& request : difference.requests.emplace(requests_for(launches))) {
        request.address = launches[side]->process->address_of(names[side]) + element->byte_offset;
        request.size = element->size;
        request.bits = element->bits[side++];
      }
      return difference;
    }
    return std::nullopt;
  }

  // As this launch saw it.
  static Snapshot::Buffer describe(const RecordedLaunch& launch, const std::string& name) {
    for (const Moment moment : {launch.start, launch.end.value_or(launch.start)}) {
      for (const Snapshot::Buffer& buffer : launch.process->snapshots()[moment].buffers) {
        if (buffer.name == name) return {name, buffer.size, buffer.type, buffer.argument};
      }
    }
    return {name, launch.process->size_of(name).value_or(0)};
  }

  [[nodiscard]] std::optional<RunDifference::Element> first_difference(
      const Launches& launches, const Names& names, const std::set<std::uint64_t>& offsets) const {
    std::optional<Snapshot::Buffer> buffer;
    std::optional<RunDifference::Element> found;
    const std::uint64_t size = launches[0]->process->size_of(names[0]).value_or(0);
    for (const std::uint64_t offset : offsets) {
      std::array<const std::byte*, 2> old{};
      std::array<const std::byte*, 2> now{};
      for (const unsigned side : {0, 1}) {
        const RecordedLaunch& launch = *launches[side];
        old[side] = launch.process->chunk(names[side], offset, launch.start);
        now[side] = launch.process->chunk(names[side], offset, launch.end.value_or(launch.start));
      }
      const std::uint64_t length = std::min(observe::chunk_bytes, size - offset);
      if (std::memcmp(now[0], now[1], length) == 0) continue;

      if (!buffer) buffer = describe(*launches[0], names[0]);
      const Reading reading(buffer->type, chosen_type, tolerance);
      for (std::uint64_t at = 0; at < length; at += reading.size()) {
        const auto element = [&](const std::byte* chunk) {
          Value value{};
          std::copy_n(chunk + at, std::min(reading.size(), length - at), value.begin());
          return value;
        };
        const std::array values{element(now[0]), element(now[1])};
        const bool is_untouched = values[0] == element(old[0]) && values[1] == element(old[1]);
        if (values[0] == values[1] || is_untouched || reading.are_close(values[0], values[1]))
          continue;
        if (!found) {
          found = {buffer->name,        buffer->argument,
                   reading.type_name(), (offset + at) / reading.size(),
                   offset + at,         {reading.spell(values[0]), reading.spell(values[1])}};
          found->size = std::min(reading.size(), length - at);
          found->bits = std::bit_cast<std::array<std::uint64_t, 2>>(values);
        }
        ++found->count;
      }
    }
    return found;
  }

  [[nodiscard]] std::string advice(const RunDifference::Element& element) const {
    if (!first_other_input.empty()) return "make the program give the same input in every run";
    if (tolerance > 0 && element.type.empty())
      return "give --type, since --tolerance needs the type of this buffer's elements";
    return "find the instruction with --trace, or allow for rounding with --tolerance";
  }

  [[nodiscard]] RunDifference explain(const std::string& title,
                                      const RunDifference::Element& element) const {
    RunDifference difference = differ(
        cat(title, " is the first to differ, at element ", element.index, " of ", element.buffer,
            element.argument.empty() ? "" : cat(" (argument ", element.argument, ')')),
        [&](unsigned side) { return element.values[side]; }, advice(element));
    difference.diagnostic.detail +=
        cat("\nit is at byte ", element.byte_offset, ", and the buffer differs in ",
            count_of(element.count, "element"),
            element.type.empty() ? " (of 4 bytes, unless --type says otherwise)\n" : "\n",
            first_other_input);
    difference.element = element;
    return difference;
  }
};

}  // namespace

Result<RunComparison> compare_runs(const std::array<RecordedRun, 2>& runs, const ElementType* type,
                                   double tolerance) {
  return Comparer{runs,
                  {TRY(RunHistory::read(runs[0].folder)), TRY(RunHistory::read(runs[1].folder))},
                  type,
                  tolerance}
      .run();
}

}  // namespace wavekiln::cli
