#include "edit/patch/moved_lines.h"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>

#include "formats/object/line_table.h"
#include "formats/object/sections.h"
#include "support/line_diff.h"
#include "support/try.h"

namespace wavekiln {
namespace {

struct Function {
  std::vector<std::uint64_t> addresses;
  std::vector<std::string_view> texts;

  Function(const CodeObject& object, const Symbol& symbol, disasm::Dictionary& dictionary) {
    const Segment* segment = object.segment_holding(symbol.address, symbol.size);
    if (segment == nullptr) return;
    const std::uint64_t offset = segment->file_offset + symbol.address - segment->address;
    if (!fits(offset, symbol.size, object.bytes.size())) return;
    for_each_instruction(dictionary, ByteView(object.bytes).subspan(offset, symbol.size),
                         [&](std::size_t at, const disasm::Entry& entry) {
                           addresses.push_back(symbol.address + at);
                           texts.push_back(entry.text);
                         });
  }
};

// For each instruction after an edit, the one that it was before. A new one has none.
class Origins {
 public:
  Origins(std::span<const std::string_view> before, std::span<const std::string_view> after)
      : before_(before), after_(after), origins_(after.size()), is_taken_(before.size()) {
    std::vector<Hunk> hunks(1);
    for (std::size_t old = 0, now = 0; const DiffLine& line : diff_lines(before, after)) {
      if (line.mark == '-') hunks.back().removed.push_back(old++);
      if (line.mark == '+') hunks.back().added.push_back(now++);
      if (line.mark != ' ') continue;
      origins_[now++] = old++;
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

  std::optional<std::size_t> operator[](std::size_t index) const { return origins_[index]; }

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
      if (origins_[now] || first == end) continue;
      origins_[now] = first->second;
      is_taken_[first->second] = true;
      free.erase(first);
    }
  }

  std::span<const std::string_view> before_;
  std::span<const std::string_view> after_;
  std::vector<std::optional<std::size_t>> origins_;
  std::vector<bool> is_taken_;
};

// An object that functions of the edited one may have come from.
struct Parent {
  explicit Parent(CodeObject parsed) : object(std::move(parsed)), lines(object.bytes) {
    for (const Symbol& symbol : object.symbols) {
      if (symbol.is_function && symbol.is_defined) functions.emplace(symbol.name, &symbol);
    }
  }

  CodeObject object;
  LineTable lines;
  std::map<std::string_view, const Symbol*> functions;
};

// The old object comes first. A compiler's part replaces kernels, and has its own copies of other
// functions, under names that end in ".new" if the old object has them too.
std::pair<const Parent*, const Symbol*> source_of(std::string_view name,
                                                  const std::deque<Parent>& parents) {
  const bool is_old = parents.front().functions.contains(name);
  while (!is_old && name.ends_with(".new")) name.remove_suffix(4);
  for (const Parent& parent : parents | std::views::reverse) {
    const auto found = parent.functions.find(name);
    const bool may_be_its =
        !is_old || &parent == &parents.front() || parent.object.find_kernel(name) != nullptr;
    if (found != parent.functions.end() && may_be_its) return {&parent, found->second};
  }
  return {};
}

}  // namespace

Result<MovedLines> follow_lines(const CodeObject& old, const CodeObject& edited,
                                std::span<const Replacement* const> edits,
                                disasm::Dictionaries& dictionaries) {
  MovedLines moved;
  const auto has_lines = [](const Replacement* edit) { return has_debug_info(edit->object); };
  if (!has_debug_info(old.bytes) && std::ranges::none_of(edits, has_lines)) return moved;
  std::deque<Parent> parents;
  parents.emplace_back(old);
  for (const Replacement* edit : edits) {
    if (!edit->header) parents.emplace_back(TRY(CodeObject::parse(edit->object, edit->name)));
  }

  std::map<std::uint64_t, const Symbol*> functions;
  for (const Symbol& symbol : edited.symbols) {
    if (symbol.is_function && symbol.size != 0) functions.emplace(symbol.address, &symbol);
  }
  disasm::Dictionary& dictionary = dictionaries.of(old.target, /*wave64=*/false);
  for (const auto& [address, symbol] : functions) {
    const auto [parent, original] = source_of(symbol->name, parents);
    if (parent == nullptr || (!moved.rows.empty() && address < moved.rows.back().address)) continue;
    const Function before(parent->object, *original, dictionary);
    const Function after(edited, *symbol, dictionary);
    const Origins origins(before.texts, after.texts);
    moved.are_in_place &= parent == &parents.front();
    for (std::size_t index = 0; index < after.addresses.size(); ++index) {
      LineRow& row = moved.rows.emplace_back(after.addresses[index]);
      const std::optional<std::size_t> origin = origins[index];
      if (!origin) continue;
      row.location = parent->lines.at(before.addresses[*origin]);
      moved.are_in_place &= before.addresses[*origin] == row.address;
    }
    moved.rows.push_back({address + symbol->size});
  }
  return moved;
}

}  // namespace wavekiln
