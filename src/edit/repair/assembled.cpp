#include "edit/repair/assembled.h"

#include <algorithm>
#include <unordered_map>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln {

Result<Assembled> Assembled::build(Source source, const SourceOptions& options) {
  const std::vector<std::string_view> listings = split_listings(source.contents);
  if (listings.size() > 1) {
    return Diagnostic{Status::invalid_argument, "ambiguous",
                      cat(quote(source.name), " holds several listings"),
                      "list one code object, by --bundle, or each into a file of its own"};
  }
  if (const auto header = TRY(ListingHeader::read(source.contents, source.name));
      header && header->is_partial)
    source.contents = replace_all(std::move(source.contents), "; wavekiln", ";");

  Assembled built;
  Binary binary = TRY(build_unchecked(source, options, built.lines));
  built.object = TRY(CodeObject::parse(binary.bytes, quote(source.name)));
  built.warnings = std::move(binary.warnings);
  built.dependencies = std::move(binary.dependencies);
  std::unordered_map<std::string_view, std::size_t> by_name;
  for (std::size_t index = 0; index < built.lines.symbols.size(); ++index)
    by_name.emplace(built.lines.symbols[index].symbol, index);
  for (const Symbol& symbol : built.object.symbols) {
    if (const auto run = by_name.find(symbol.name); run != by_name.end())
      built.runs_[symbol.address] = run->second;
  }
  return built;
}

const AssemblyLine* Assembled::line_at(std::uint64_t address) const {
  const auto run = std::reverse_iterator(runs_.upper_bound(address));
  if (run == runs_.rend()) return nullptr;
  const std::vector<AssemblyLine>& all = lines.symbols[run->second].lines;
  const auto found = std::ranges::lower_bound(all, address - run->first, {}, &AssemblyLine::offset);
  return found != all.end() && found->offset == address - run->first ? &*found : nullptr;
}

}  // namespace wavekiln
