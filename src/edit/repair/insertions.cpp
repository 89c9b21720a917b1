#include "edit/repair/insertions.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "support/text.h"

namespace wavekiln {
namespace {

using llvm::StringRef;

// Up to the end of its labels, or empty if it has none.
StringRef labels_of(StringRef line) {
  static const llvm::Regex labels(R"(^([[:blank:]]*("[^"]*"|[[:alnum:]_.$\@()]+):)+)");
  llvm::SmallVector<StringRef> found;
  return labels.match(line, &found) ? found.front() : "";
}

StringRef indent_of(StringRef line) {
  return line.take_while([](char c) { return c == ' ' || c == '\t'; });
}

// `x@rel32@lo+4` counts the bytes from the end of an s_getpc to its own literal.
std::string with_distance_raised(StringRef line, unsigned bytes) {
  static const llvm::Regex distance("(rel(32@lo|32@hi|64) *\\+ *)([0-9]+)");
  llvm::SmallVector<StringRef> found;
  if (bytes == 0 || line.contains("(.-") || !distance.match(line, &found)) return line.str();
  const StringRef number = found[3];
  return cat(line.take_front(number.begin() - line.begin()),
             parse_number<unsigned>(number).value_or(0) + bytes,
             line.drop_front(number.end() - line.begin()));
}

}  // namespace

Insertions::Insertions(std::string_view text) {
  while (!text.empty()) {
    std::size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1);
    if (text.substr(end).starts_with("\r\n")) ++end;
    lines_.push_back(text.substr(0, end + 1));
    text.remove_prefix(end + 1);
  }
}

// These speak of the instructions right after them.
unsigned Insertions::above_prefixes(unsigned line) const {
  const auto is_prefix = [](StringRef text) {
    return text.ltrim().starts_with("s_clause") || text.ltrim().starts_with("s_delay_alu");
  };
  while (line > 1 && labels_of(lines_[line - 1]).empty() && is_prefix(lines_[line - 2])) --line;
  return line;
}

void Insertions::add(unsigned line, const code::Remedy& remedy) {
  if (line == 0 || line > lines_.size()) return;
  // A wait state has to stay next to the instruction that it was counted for.
  code::Remedy& planned = remedies_[remedy.wait_states == 0 ? above_prefixes(line) : line];
  for (const isa::Counter counter : isa::all_counters) {
    if (const auto remaining = remedy.counters[counter])
      planned.counters[counter] =
          std::min(*remaining, planned.counters[counter].value_or(UINT8_MAX));
  }
  planned.alu.add(remedy.alu);
  if (!remedy.instruction.empty()) planned.instruction = remedy.instruction;
  planned.wait_states += remedy.wait_states;
  planned.vector_nops = std::max(planned.vector_nops, remedy.vector_nops);
}

Insertions::Written Insertions::write(const Processor& processor) const {
  Written written;
  unsigned since_get_pc = 0;  // The bytes that were inserted.
  for (unsigned number = 1; number <= lines_.size(); ++number) {
    StringRef line = lines_[number - 1];
    const auto put = [&](std::string_view text) {
      written.text += text;
      written.original_lines.push_back(number);
    };
    std::string indent;
    if (const auto remedy = remedies_.find(number); remedy != remedies_.end()) {
      const StringRef own_end = line.drop_front(line.rtrim("\r\n").size());
      const StringRef end = own_end.empty() ? "\n" : own_end;
      // A branch to the line's label has to meet the new instructions too.
      if (const StringRef labels = labels_of(line); !labels.empty()) {
        put(cat(labels, end));
        line = line.drop_front(labels.size());
        if (indent_of(line).empty()) indent = "\t";
      }
      for (const std::string& instruction : remedy->second.instructions(processor)) {
        put(cat(indent, indent_of(line), instruction, end));
        ++written.instructions;
        since_get_pc += 4;
      }
    }
    put(indent + with_distance_raised(line, since_get_pc));
    if (line.contains("s_getpc_b64") || line.contains("s_get_pc_i64")) since_get_pc = 0;
  }
  return written;
}

}  // namespace wavekiln
