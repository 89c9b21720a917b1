// Which line of an assembly text gave which bytes. Places count from symbols, so that they hold
// wherever a link or a patch puts the code, and nothing has to be written into the output.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wavekiln {

struct AssemblyLine {
  std::uint32_t offset = 0;  // From the symbol.
  std::uint32_t file = 0;    // In AssemblyLines::files.
  std::uint32_t line = 0;    // For an instruction of a macro, the line that calls it.
  // The line of the first file before which a statement would come just before the instruction. It
  // may be in a macro. 0 if there is none.
  std::uint32_t line_before = 0;
};

struct SymbolLines {
  std::string symbol;
  std::vector<AssemblyLine> lines;  // By offset. A descriptor has one: where it is described.
};

struct AssemblyLines {
  std::vector<std::string> files;
  std::vector<SymbolLines> symbols;
};

}  // namespace wavekiln
