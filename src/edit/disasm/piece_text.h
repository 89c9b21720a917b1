// The text of one piece: its labels, and its instructions or data.
#pragma once

#include <string>

#include "edit/disasm/outline.h"

namespace wavekiln::disasm {

struct Counts {
  std::uint64_t instructions = 0;
  std::uint64_t raw = 0;  // Of those, how many are given as words.
};

struct Comments {
  std::string before;                                      // The whole piece.
  std::unordered_map<std::uint64_t, std::string> after{};  // The instruction at an offset.
};

// As the assembler reads it, in quotes if need be.
std::string symbol_text(std::string_view name);
// .globl, .protected, .type and the like.
void write_attributes(std::string& text, const Label& label);

void write_code(std::string& text, const Piece& piece, Dictionary& dictionary,
                const Comments& comments, Counts& counts);
// Any piece can be written as data. `is_for_reading` takes the longer form.
void write_data(std::string& text, const Piece& piece, bool is_for_reading);
void write_bytes(std::string& text, ByteView bytes, bool is_for_reading);

}  // namespace wavekiln::disasm
