// Notes the line of each instruction as the assembler encodes it. The assembler's own DWARF would
// change the output, and gives way to any .loc directives that the text has.
#pragma once

#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/Support/SourceMgr.h>

#include "build/compile/worker/assembly_header.h"
#include "build/compile/worker/expansions.h"

namespace wavekiln {

class LineRecorder final : public llvm::MCCodeEmitter {
 public:
  explicit LineRecorder(std::unique_ptr<llvm::MCCodeEmitter> encoder)
      : encoder_(std::move(encoder)) {}

  // The parser cannot be made before its encoder.
  void watch(llvm::MCAsmParser& parser);
  // Whether a diagnostic is the answer to this one's own question, and so not for the user.
  bool takes(const llvm::SMDiagnostic& diagnostic);
  [[nodiscard]] const llvm::MCInst& last_encoded() const { return last_encoded_; }
  // Once the parser has run.
  [[nodiscard]] AssemblyLines lines_of(const Assembly& assembly) const;

  void encodeInstruction(const llvm::MCInst& instruction, llvm::SmallVectorImpl<char>& bytes,
                         llvm::SmallVectorImpl<llvm::MCFixup>& fixups,
                         const llvm::MCSubtargetInfo& subtarget) const override;

 private:
  struct Mark {
    const llvm::MCFragment* fragment;
    AssemblyLine line;  // Its offset is within the fragment.
  };

  void find_line(llvm::SMLoc place) const;

  std::unique_ptr<llvm::MCCodeEmitter> encoder_;
  llvm::MCAsmParser* parser_ = nullptr;
  std::vector<std::string> files_;

  // LLVM's interface has encoding leave the encoder as it is.
  mutable std::vector<Mark> marks_;
  mutable llvm::MCInst last_encoded_;
  mutable AssemblyLine current_;
  mutable llvm::StringRef macro_text_;
  mutable bool is_asking_ = false;
  std::unique_ptr<Expansions> expansions_;
  mutable std::vector<llvm::SMLoc>
      calls_;  // From the instruction, out to the first call of a macro.
};

}  // namespace wavekiln
