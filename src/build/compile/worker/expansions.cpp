#include "build/compile/worker/expansions.h"

#include <llvm/ADT/StringExtras.h>

namespace wavekiln {
namespace {

using llvm::StringRef;

StringRef first_word(StringRef text) {
  return text.ltrim(" \t").take_while(
      [](char c) { return llvm::isAlnum(c) || StringRef("_.$").contains(c); });
}

// The lines between a .rept or an .irp, which `text` starts with, and its .endr.
unsigned lines_repeated_by(StringRef text) {
  unsigned lines = 0;
  for (unsigned depth = 1; !(text = text.split('\n').second).empty(); ++lines) {
    const StringRef word = first_word(text);
    if (word.starts_with(".rep") || word.starts_with(".irp")) ++depth;
    if (word == ".endr" && --depth == 0) break;
  }
  return lines;
}

bool has_label(StringRef text) {
  return llvm::any_of(llvm::split(text, '\n'),
                      [](StringRef line) { return line.split(';').first.contains(':'); });
}

}  // namespace

Expansions::Buffer& Expansions::buffer_of(llvm::SMLoc place) {
  if (auto after = buffers_.upper_bound(place.getPointer()); after != buffers_.begin()) {
    Buffer& known = (--after)->second;
    if (place.getPointer() <= known.text.end()) return known;
  }
  // The one that is being read is nearly always among the last.
  unsigned id = sources_.getNumBuffers();
  const auto text = [&] { return sources_.getMemoryBuffer(id)->getBuffer(); };
  while (id > 1 && (place.getPointer() < text().begin() || place.getPointer() > text().end())) --id;
  return buffers_.try_emplace(text().begin(), id, text()).first->second;
}

void Expansions::note_calls(std::span<const llvm::SMLoc> places) {
  for (std::size_t index = 0; index + 1 < places.size(); ++index) {
    Buffer& buffer = buffer_of(places[index]);
    // An included file may be read inside a macro.
    if (buffer.call.isValid() ||
        sources_.getMemoryBuffer(buffer.id)->getBufferIdentifier() != macro_buffer)
      return;
    buffer.call = places[index + 1];
    const char* start = buffer.call.getPointer();
    const StringRef rest(start, buffer_of(buffer.call).text.end() - start);
    if (const llvm::MCAsmMacro* macro = context_.lookupMacro(first_word(rest))) {
      buffer.body = macro->Body.data();
    } else {
      buffer.lines_in_round = lines_repeated_by(rest);
    }
  }
}

unsigned Expansions::written_line(llvm::SMLoc place) {
  const Buffer& buffer = buffer_of(place);
  const auto own = [&] { return sources_.FindLineNumber(place, buffer.id); };
  if (buffer.id == sources_.getMainFileID()) return own();
  if (buffer.body != nullptr) {
    const unsigned first = written_line(llvm::SMLoc::getFromPointer(buffer.body));
    return first != 0 ? first + own() - 1 : 0;
  }
  const unsigned directive = buffer.lines_in_round != 0 ? written_line(buffer.call) : 0;
  return directive != 0 ? directive + 1 + (own() - 1) % buffer.lines_in_round : 0;
}

// Before a macro's first instruction is before its call, which leaves its other calls as they are.
unsigned Expansions::line_before(llvm::SMLoc instruction) {
  llvm::SMLoc place = instruction;
  bool is_first = true;
  for (Buffer* buffer = &buffer_of(place); buffer->call.isValid();
       buffer = &buffer_of(buffer->call)) {
    if (std::exchange(buffer->has_instruction, true)) break;
    is_first = is_first && buffer->body != nullptr &&
               !has_label(buffer->text.take_front(place.getPointer() - buffer->text.begin()));
    if (is_first) place = buffer->call;
  }
  return written_line(place);
}

}  // namespace wavekiln
