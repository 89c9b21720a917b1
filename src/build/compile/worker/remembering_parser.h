// Stands before LLVM's parser of instructions, and gives a line that it has seen before the same
// instruction again. In a library's listing, 97 of 100 lines are repeats.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>

#include "build/compile/worker/line_recorder.h"

namespace wavekiln {

class RememberingParser final : public llvm::MCTargetAsmParser {
 public:
  RememberingParser(llvm::MCTargetAsmParser& real, const llvm::MCInstrInfo& instructions,
                    const LineRecorder& recorder);

  bool parseInstruction(llvm::ParseInstructionInfo& info, llvm::StringRef name, llvm::SMLoc place,
                        llvm::OperandVector& operands) override;
  bool matchAndEmitInstruction(llvm::SMLoc place, unsigned& opcode, llvm::OperandVector& operands,
                               llvm::MCStreamer& out, std::uint64_t& error,
                               bool is_inline) override;
  llvm::ParseStatus parseDirective(llvm::AsmToken directive) override;
  bool equalIsAsmAssignment() override;

  // The rest of what AMDGPU's parser overrides.
  bool parsePrimaryExpr(const llvm::MCExpr*& result, llvm::SMLoc& end) override {
    return real_.parsePrimaryExpr(result, end);
  }
  bool parseRegister(llvm::MCRegister& found, llvm::SMLoc& start, llvm::SMLoc& end) override {
    return real_.parseRegister(found, start, end);
  }
  llvm::ParseStatus tryParseRegister(llvm::MCRegister& found, llvm::SMLoc& start,
                                     llvm::SMLoc& end) override {
    return real_.tryParseRegister(found, start, end);
  }
  void convertToMapAndConstraints(unsigned kind, const llvm::OperandVector& operands) override {
    real_.convertToMapAndConstraints(kind, operands);
  }
  void onBeginOfFile() override { real_.onBeginOfFile(); }
  void onEndOfFile() override { real_.onEndOfFile(); }

 private:
  llvm::MCTargetAsmParser& real_;
  const LineRecorder& recorder_;
  llvm::StringMap<llvm::MCInst> known_;
  llvm::StringRef line_;
  llvm::MCInst* repeat_ = nullptr;
  // Once a symbol has been given a value, the same text may mean something else each time.
  bool has_variables_ = false;
};

}  // namespace wavekiln
