#include "edit/patch/moved_lines.h"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>

#include "edit/patch/origins.h"
#include "formats/object/line_table.h"
#include "formats/object/sections.h"
#include "support/try.h"

namespace wavekiln {
namespace {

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
    const ListedCode before(parent->object, original->address, original->size, dictionary);
    const ListedCode after(edited, address, symbol->size, dictionary);
    const auto origins = origins_of(before, after);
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
