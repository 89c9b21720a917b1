// Replays two recordings side by side. Only elements that a launch changed, in either run, are held
// against it, so garbage that the host left in a buffer is no difference.
#include "cli/run_comparison.h"

#include <algorithm>
#include <map>
#include <set>

#include "checkers/recording.h"
#include "support/file.h"
#include "support/mapped_file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

using checkers::Snapshot;

// The buffers of one run at one moment, as views of its recording.
class Replay {
 public:
  using Chunks = std::map<std::uint64_t, ByteView>;

  static Result<Replay> open(const std::string& folder) {
    Replay replay;
    for (unsigned index = 0; file_exists(checkers::recording_path(folder, index)); ++index) {
      replay.files_.push_back(TRY(MappedFile::open(checkers::recording_path(folder, index))));
      replay.left_.insert(replay.left_.begin(), replay.files_.back().bytes());
    }
    return replay;
  }

  std::optional<Snapshot> next() {
    for (; !left_.empty(); left_.pop_back(), buffers_.clear()) {
      if (auto snapshot = Snapshot::decode(left_.back())) return snapshot;
    }
    return std::nullopt;
  }

  void apply(const Snapshot& snapshot) {
    std::map<std::string, Chunks> kept;
    for (const Snapshot::Buffer& buffer : snapshot.buffers) {
      Chunks& chunks = kept[buffer.name] = std::move(buffers_[buffer.name]);
      for (const auto& [offset, bytes] : buffer.changes) chunks[offset] = bytes;
    }
    buffers_ = std::move(kept);
  }

  const std::byte* chunk(const std::string& buffer, std::uint64_t offset) {
    static constexpr std::array<std::byte, checkers::chunk_bytes> zeros{};
    const Chunks& chunks = buffers_[buffer];
    const auto found = chunks.find(offset);
    return found != chunks.end() ? found->second.data() : zeros.data();
  }

 private:
  std::vector<MappedFile> files_;
  std::vector<ByteView> left_;  // Of each process, the last first.
  std::map<std::string, Chunks> buffers_;
};

// OpenCL's metadata names the types.
const ElementType* type_from_metadata(std::string_view spelling) {
  constexpr std::pair<std::string_view, std::string_view> spellings[] = {
      {"float*", "f32"}, {"double*", "f64"}, {"half*", "f16"},   {"char*", "i8"},
      {"uchar*", "u8"},  {"short*", "i16"},  {"ushort*", "u16"}, {"int*", "i32"},
      {"uint*", "u32"},  {"long*", "i64"},   {"ulong*", "u64"}};
  for (const auto& [source, name] : spellings) {
    if (source == spelling) return find_element_type(name);
  }
  return nullptr;
}

class Comparer {
 public:
  const std::array<RecordedRun, 2>& runs;
  std::array<Replay, 2> replays;
  const ElementType* chosen_type;
  double tolerance;
  std::uint64_t launch = 1;
  std::string first_other_input{};

  RunComparison run() {
    for (;; ++launch) {
      const std::array before{replays[0].next(), replays[1].next()};
      if (!before[0] && !before[1]) return {launch - 1};
      if (auto difference = compare_launch(before)) return {launch - 1, std::move(difference)};
    }
  }

 private:
  using Snapshots = std::array<std::optional<Snapshot>, 2>;

  // `of` gives what is to be said of each run.
  RunDifference differ(const std::string& message, auto of, std::string fix) const {
    return {launch,
            {Status::kernel_fault, "runs-differ", message, std::move(fix),
             cat(quote(runs[0].name), ": ", of(0), '\n', quote(runs[1].name), ": ", of(1))}};
  }

  std::optional<RunDifference> compare_launch(const Snapshots& before) {
    const auto& [first, second] = before;
    if (!first || !second || first->launch != second->launch) {
      return differ(
          cat("launch ", launch, " is not the same in both runs"),
          [&](unsigned side) { return before[side].value_or(Snapshot{"none"}).launch; },
          "compare programs that differ only in their kernels, and see why the host went on "
          "differently");
    }
    if (first_other_input.empty()) note_other_input(*first, *second);
    replays[0].apply(*first);
    replays[1].apply(*second);

    const Snapshot cut{.fault = "the program died meanwhile"};
    const std::array after{replays[0].next().value_or(cut), replays[1].next().value_or(cut)};
    const std::string title = cat("launch ", launch, " (", first->launch, ')');
    if (after[0].fault != after[1].fault) {
      return differ(
          title + " ends differently",
          [&](unsigned side) { return after[side].fault.empty() ? "finished" : after[side].fault; },
          "run the failing one with `wavekiln run --check`");
    }
    for (const Snapshot::Buffer& buffer : after[0].buffers) {
      const auto other = std::ranges::find(after[1].buffers, buffer.name, &Snapshot::Buffer::name);
      if (other == after[1].buffers.end()) continue;
      if (const auto element = first_difference(buffer, *other)) return explain(title, *element);
    }
    replays[0].apply(after[0]);
    replays[1].apply(after[1]);
    return std::nullopt;
  }

  void note_other_input(const Snapshot& first, const Snapshot& second) {
    for (const Snapshot::Buffer& buffer : first.buffers) {
      const auto other = std::ranges::find(second.buffers, buffer.name, &Snapshot::Buffer::name);
      if (other == second.buffers.end() || !first_difference(buffer, *other)) continue;
      first_other_input =
          cat("the host had already put other values in ", buffer.name, ", before launch ", launch);
      return;
    }
  }

  std::optional<RunDifference::Element> first_difference(const Snapshot::Buffer& first,
                                                         const Snapshot::Buffer& second) {
    const ElementType* known =
        chosen_type != nullptr ? chosen_type : type_from_metadata(first.type);
    const ElementType& type = known != nullptr ? *known : *find_element_type("f32");
    std::map<std::uint64_t, std::array<const std::byte*, 2>> changed;
    for (const auto& [offset, bytes] : first.changes) changed[offset][0] = bytes.data();
    for (const auto& [offset, bytes] : second.changes) changed[offset][1] = bytes.data();

    std::optional<RunDifference::Element> found;
    const std::uint64_t size = std::min(first.size, second.size);
    for (auto [offset, now] : changed) {
      const std::array old{replays[0].chunk(first.name, offset),
                           replays[1].chunk(first.name, offset)};
      for (const unsigned side : {0, 1}) now[side] = now[side] != nullptr ? now[side] : old[side];
      const std::uint64_t length =
          offset < size ? std::min(checkers::chunk_bytes, size - offset) : 0;
      if (std::memcmp(now[0], now[1], length) == 0) continue;
      for (std::uint64_t at = 0; at < length; at += type.size) {
        const auto element = [&](const std::byte* chunk) {
          std::array<std::byte, sizeof(std::uint64_t)> value{};
          std::copy_n(chunk + at, std::min(type.size, length - at), value.begin());
          return value;
        };
        const std::array values{element(now[0]), element(now[1])};
        if (values[0] == values[1] ||
            (values[0] == element(old[0]) && values[1] == element(old[1])) ||
            (tolerance > 0 &&
             is_close(type.get(values[1].data()), type.get(values[0].data()), tolerance))) {
          continue;
        }
        if (!found) {
          found = {first.name,
                   first.argument,
                   known != nullptr ? std::string(type.name) : "",
                   (offset + at) / type.size,
                   offset + at,
                   {spell(known, values[0].data()), spell(known, values[1].data())}};
        }
        ++found->count;
      }
    }
    return found;
  }

  static std::string spell(const ElementType* type, const std::byte* value) {
    if (type != nullptr) return type->format(value);
    return cat(hex(load<std::uint32_t>(value)), " (", find_element_type("i32")->format(value),
               " as i32, ", find_element_type("f32")->format(value), " as f32)");
  }

  [[nodiscard]] RunDifference explain(const std::string& title,
                                      const RunDifference::Element& element) const {
    RunDifference difference = differ(
        cat(title, " is the first to differ, at element ", element.index, " of ", element.buffer,
            element.argument.empty() ? "" : cat(" (argument ", element.argument, ')')),
        [&](unsigned side) { return element.values[side]; },
        first_other_input.empty()
            ? "find the instruction with --trace, or allow for rounding with --tolerance"
            : "make the program give the same input in every run");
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
  return Comparer{
      runs, {TRY(Replay::open(runs[0].folder)), TRY(Replay::open(runs[1].folder))}, type, tolerance}
      .run();
}

}  // namespace wavekiln::cli
