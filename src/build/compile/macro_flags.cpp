#include "build/compile/macro_flags.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include "support/text.h"

namespace wavekiln {
namespace {

using llvm::StringRef;

bool is_in_name(char letter) { return llvm::isAlnum(letter) || letter == '_'; }

// For "NAME", "NAME=VALUE" or "NAME(PARAMETERS)=VALUE".
bool may_matter(StringRef definition, std::string_view names) {
  const StringRef name = definition.substr(0, definition.find_first_of("=("));
  return name.empty() || !all_of(name, is_in_name) || name.starts_with('_') ||
         name.starts_with("HIP_") || StringRef(names).contains(cat('\n', name.str(), '\n'));
}

}  // namespace

std::string names_in(std::span<const std::string> texts) {
  llvm::StringSet<> seen;
  std::string names = "\n";
  for (StringRef text : texts) {
    while (!(text = text.drop_until(is_in_name)).empty()) {
      const StringRef name = text.take_while(is_in_name);
      if (seen.insert(name).second) names.append(name).push_back('\n');
      text = text.drop_front(name.size());
    }
  }
  return names;
}

Words without_other_macros(const Words& flags, std::string_view names) {
  Words kept;
  for (auto first = flags.begin(); first != flags.end();) {
    const StringRef flag = *first;
    // One such as -Xclang hands on the next word, which may look like a macro's flag.
    const bool has_two_words =
        (flag == "-D" || flag == "-U" || flag.starts_with("-X")) && first + 1 != flags.end();
    const auto end = first + (has_two_words ? 2 : 1);
    const bool is_for_macro = flag.starts_with("-D") || flag.starts_with("-U");
    if (!is_for_macro || may_matter(has_two_words ? StringRef(first[1]) : flag.substr(2), names))
      kept.insert(kept.end(), first, end);
    first = end;
  }
  return kept;
}

}  // namespace wavekiln
