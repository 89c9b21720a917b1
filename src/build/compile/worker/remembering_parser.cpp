#include "build/compile/worker/remembering_parser.h"

#include <cstring>

namespace wavekiln {
namespace {

// About 300 bytes each.
constexpr std::size_t most_known = 500'000;

// A comment may go on in the next line, and the assembler has counters whose names have dots.
bool stands_alone(llvm::StringRef line) {
  return !line.contains("/*") && !line.contains(".amdgcn.") && !line.contains(".kernel.");
}

}  // namespace

RememberingParser::RememberingParser(llvm::MCTargetAsmParser& real,
                                     const llvm::MCInstrInfo& instructions,
                                     const LineRecorder& recorder)
    : MCTargetAsmParser(real.getTargetOptions(), real.getSTI(), instructions),
      real_(real),
      recorder_(recorder) {}

bool RememberingParser::parseInstruction(llvm::ParseInstructionInfo& info, llvm::StringRef name,
                                         llvm::SMLoc place, llvm::OperandVector& operands) {
  line_ = {place.getPointer(), std::strcspn(place.getPointer(), "\n")};
  const auto found = has_variables_ ? known_.end() : known_.find(line_);
  repeat_ = found != known_.end() ? &found->second : nullptr;
  if (repeat_ == nullptr) return real_.parseInstruction(info, name, place, operands);
  getParser().eatToEndOfStatement();
  return false;
}

bool RememberingParser::matchAndEmitInstruction(llvm::SMLoc place, unsigned& opcode,
                                                llvm::OperandVector& operands,
                                                llvm::MCStreamer& out, std::uint64_t& error,
                                                bool is_inline) {
  if (repeat_ != nullptr) {
    repeat_->setLoc(place);
    out.emitInstruction(*repeat_, real_.getSTI());
    return false;
  }
  if (real_.matchAndEmitInstruction(place, opcode, operands, out, error, is_inline)) return true;
  const llvm::MCInst& made = recorder_.last_encoded();
  const bool is_plain = llvm::none_of(made, [](const llvm::MCOperand& it) { return it.isExpr(); });
  if (is_plain && made.getLoc() == place && !has_variables_ && stands_alone(line_)) {
    if (known_.size() == most_known) known_.clear();
    known_[line_] = made;
  }
  return false;
}

llvm::ParseStatus RememberingParser::parseDirective(llvm::AsmToken directive) {
  const llvm::StringRef name = directive.getString();
  has_variables_ |= name.contains_insensitive("set") || name.starts_with_insensitive(".eq") ||
                    name == ".amdgpu_hsa_kernel";
  return real_.parseDirective(directive);
}

// It is asked when a line has the form "name = value".
bool RememberingParser::equalIsAsmAssignment() { return has_variables_ = true; }

}  // namespace wavekiln
