// From the bytes of an instruction to its text, and whether that text assembles to the same bytes.
//
// Real code repeats a small vocabulary, so each distinct instruction is decoded, printed and
// encoded again only once. The assembler is slower still, and is asked once for each shape: an
// opcode with its constants and the pattern of its registers.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>

#include "edit/disasm/scalar_role.h"
#include "formats/target/target_id.h"
#include "support/bytes.h"

namespace wavekiln::disasm {

struct Entry {
  std::string_view text;  // Empty for a word that is no instruction.
  std::uint32_t shape = 0;
  ScalarRole scalar;
  std::uint8_t size = 4;

  [[nodiscard]] bool is_branch() const { return scalar.role == Role::branch; }
};

class Dictionary {
 public:
  Dictionary(const TargetId& target, bool wave64);
  ~Dictionary();

  // At least four bytes.
  Entry look_up(ByteView code);
  // Tries all the shapes that are new since the last call, so look many up first.
  bool is_reproducible(const Entry& entry);

  [[nodiscard]] std::size_t size() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

// One for each target, kept from object to object until it grows too large.
class Dictionaries {
 public:
  // Valid until the next call.
  Dictionary& of(const TargetId& target, bool wave64);

 private:
  std::map<std::pair<std::string, bool>, std::unique_ptr<Dictionary>> kept_;
};

// Calls visit(offset, entry) for each instruction. Bytes after the last whole word are left out.
void for_each_instruction(Dictionary& dictionary, ByteView code, auto visit) {
  for (std::size_t at = 0; at + 4 <= code.size();) {
    const Entry entry = dictionary.look_up(code.subspan(at));
    visit(at, entry);
    at += entry.size;
  }
}

}  // namespace wavekiln::disasm
