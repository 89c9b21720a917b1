// The assembler expands each call of a macro, and each .rept or .irp, into a buffer of its own.
// This leads from a place in such a buffer back to the line that was written.
#pragma once

#include <llvm/MC/MCContext.h>
#include <llvm/Support/SourceMgr.h>

#include <map>
#include <span>

namespace wavekiln {

inline constexpr llvm::StringRef macro_buffer = "<instantiation>";

class Expansions {
 public:
  Expansions(const llvm::SourceMgr& sources, llvm::MCContext& context)
      : sources_(sources), context_(context) {}

  // Each place is in the expansion of the next.
  void note_calls(std::span<const llvm::SMLoc> places);
  // As AssemblyLine::line_before. It has to be asked of each instruction, in order.
  unsigned line_before(llvm::SMLoc instruction);

 private:
  struct Buffer {
    unsigned id = 0;
    llvm::StringRef text;
    llvm::SMLoc call;            // Only an expansion has one.
    const char* body = nullptr;  // Of the macro, if it is one's.
    unsigned lines_in_round = 0;
    bool has_instruction = false;
  };

  Buffer& buffer_of(llvm::SMLoc place);
  unsigned written_line(llvm::SMLoc place);

  const llvm::SourceMgr& sources_;
  llvm::MCContext& context_;
  std::map<const char*, Buffer> buffers_;  // By their starts.
};

}  // namespace wavekiln
