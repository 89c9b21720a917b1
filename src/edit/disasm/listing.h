#pragma once

#include <functional>
#include <string>

#include "edit/disasm/outline.h"
#include "edit/disasm/piece_text.h"

namespace wavekiln::disasm {

// Takes the text a part at a time.
using Sink = std::function<Result<>(std::string_view)>;

using Annotate = std::function<Comments(const Piece&)>;

// Assembly for people to read and edit.
Result<Counts> write_listing(const Outline& outline, Dictionaries& dictionaries, const Sink& sink,
                             const Annotate& annotate = nullptr);

// Assembly for the same object with everything but references given as bytes, which the assembler
// reads a hundred times faster.
std::string packed_listing(const Outline& outline);

}  // namespace wavekiln::disasm
