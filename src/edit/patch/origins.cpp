#include "edit/patch/origins.h"

#include <functional>
#include <map>

#include "support/line_diff.h"

namespace wavekiln {
namespace {

class Matcher {
 public:
  Matcher(std::span<const std::string_view> before, std::span<const std::string_view> after)
      : origins(after.size()), before_(before), after_(after), is_taken_(before.size()) {
    std::vector<Hunk> hunks(1);
    for (std::size_t old = 0, now = 0; const DiffLine& line : diff_lines(before, after)) {
      if (line.mark == '-') hunks.back().removed.push_back(old++);
      if (line.mark == '+') hunks.back().added.push_back(now++);
      if (line.mark != ' ') continue;
      origins[now++] = old++;
      if (!hunks.back().removed.empty() || !hunks.back().added.empty()) hunks.emplace_back();
    }
    Hunk all;
    for (const Hunk& hunk : hunks) {
      all.removed.insert(all.removed.end(), hunk.removed.begin(), hunk.removed.end());
      all.added.insert(all.added.end(), hunk.added.begin(), hunk.added.end());
    }
    // It has moved; or it has other operands; or it stands in for another instruction.
    pair_by(all, std::identity());
    for (const Hunk& hunk : hunks) {
      pair_by(hunk, [](std::string_view text) { return text.substr(0, text.find(' ')); });
      if (hunk.removed.size() == hunk.added.size())
        pair_by(hunk, [](std::string_view) { return std::string_view(); });
    }
  }

  std::vector<std::optional<std::size_t>> origins;

 private:
  struct Hunk {
    std::vector<std::size_t> removed;
    std::vector<std::size_t> added;
  };

  void pair_by(const Hunk& hunk, auto key) {
    std::multimap<std::string_view, std::size_t> free;
    for (const std::size_t old : hunk.removed) {
      if (!is_taken_[old]) free.emplace(key(before_[old]), old);
    }
    for (const std::size_t now : hunk.added) {
      const auto [first, end] = free.equal_range(key(after_[now]));
      if (origins[now] || first == end) continue;
      origins[now] = first->second;
      is_taken_[first->second] = true;
      free.erase(first);
    }
  }

  std::span<const std::string_view> before_;
  std::span<const std::string_view> after_;
  std::vector<bool> is_taken_;
};

}  // namespace

ListedCode::ListedCode(const CodeObject& object, std::uint64_t address, std::uint64_t size,
                       disasm::Dictionary& dictionary) {
  const Segment* segment = object.segment_holding(address, size);
  if (segment == nullptr) return;
  const std::uint64_t offset = segment->file_offset + address - segment->address;
  if (!fits(offset, size, object.bytes.size())) return;
  for_each_instruction(dictionary, ByteView(object.bytes).subspan(offset, size),
                       [&](std::size_t at, const disasm::Entry& entry) {
                         addresses.push_back(address + at);
                         texts.push_back(entry.text);
                       });
}

std::vector<std::optional<std::size_t>> origins_of(const ListedCode& before,
                                                   const ListedCode& after) {
  return Matcher(before.texts, after.texts).origins;
}

}  // namespace wavekiln
