#include "edit/disasm/register_use.h"

#include <llvm/ADT/StringExtras.h>

namespace wavekiln::disasm {

bool names_sgpr(std::string_view instruction, unsigned number) {
  for (std::size_t at = 1; at < instruction.size(); ++at) {
    const char before = instruction[at - 1];
    if (instruction[at] != 's' || llvm::isAlnum(before) || before == '_') continue;
    llvm::StringRef rest = instruction.substr(at + 1);
    const bool is_range = rest.consume_front("[");
    unsigned first = 0;
    if (rest.consumeInteger(10, first)) continue;
    unsigned last = first;
    if (is_range && rest.consume_front(":")) rest.consumeInteger(10, last);
    if (first <= number && number <= last) return true;
  }
  return false;
}

}  // namespace wavekiln::disasm
