#include "disasm/register_use.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace wavekiln::disasm {
namespace {

bool is_in_word(char c) { return llvm::isAlnum(c) || c == '_'; }

// Calls visit(file, first, last), where the file is 'v', 'a' or 's'.
void for_each_register(std::string_view text, auto visit) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    const char file = text[at];
    if ((file != 'v' && file != 'a' && file != 's') || is_in_word(text[at - 1])) continue;
    llvm::StringRef rest = text.substr(at + 1);
    const bool is_range = rest.consume_front("[");
    unsigned first = 0;
    if (rest.consumeInteger(10, first)) continue;
    unsigned last = first;
    if (is_range && rest.consume_front(":")) rest.consumeInteger(10, last);
    // "a16" is also a modifier of image instructions, which comes after no comma.
    if (file == 'a' && !is_range && text.starts_with("image_") && text[at - 2] != ',') continue;
    visit(file, first, last);
  }
}

}  // namespace

RegisterUse registers_in(std::string_view instruction) {
  const llvm::StringRef text = instruction;
  RegisterUse use{.vcc = text.contains("vcc") || text.starts_with("v_div_fmas"),
                  .flat_scratch = text.contains("flat_scratch")};
  for_each_register(instruction, [&](char file, unsigned /*first*/, unsigned last) {
    unsigned& count = file == 'v' ? use.vgprs : (file == 'a' ? use.agprs : use.sgprs);
    count = std::max(count, last + 1);
  });
  return use;
}

bool names_sgpr(std::string_view instruction, unsigned number) {
  bool found = false;
  for_each_register(instruction, [&](char file, unsigned first, unsigned last) {
    found = found || (file == 's' && first <= number && number <= last);
  });
  return found;
}

}  // namespace wavekiln::disasm
