#include "compile/worker/line_recorder.h"

#include <llvm/MC/MCAssembler.h>
#include <llvm/MC/MCInst.h>

#include <algorithm>
#include <map>

#include "compile/worker/assembly_header.h"

namespace wavekiln {
namespace {

constexpr llvm::StringRef macro_buffer = "<instantiation>";

bool holds(llvm::StringRef text, llvm::SMLoc place) {
  return place.getPointer() >= text.begin() && place.getPointer() < text.end();
}

}  // namespace

void LineRecorder::watch(llvm::MCAsmParser& parser) {
  parser_ = &parser;
  const llvm::SourceMgr& sources = parser.getSourceManager();
  const llvm::MemoryBuffer& main = *sources.getMemoryBuffer(sources.getMainFileID());
  has_line_markers_ = is_preprocessed(main.getBuffer());
  files_ = {main.getBufferIdentifier().str()};
}

void LineRecorder::encodeInstruction(const llvm::MCInst& instruction,
                                     llvm::SmallVectorImpl<char>& bytes,
                                     llvm::SmallVectorImpl<llvm::MCFixup>& fixups,
                                     const llvm::MCSubtargetInfo& subtarget) const {
  encoder_->encodeInstruction(instruction, bytes, fixups, subtarget);
  if (parser_ == nullptr || !instruction.getLoc().isValid()) return;
  find_line(instruction.getLoc());
  const llvm::MCStreamer& streamer = parser_->getStreamer();
  current_.offset = streamer.getCurFragSize();
  marks_.push_back({streamer.getCurrentFragment(), current_});
}

// Only the parser knows where a macro was called and what the preprocessor's markers said, and it
// tells that only in diagnostics. Those are slow, so the plain case is worked out here.
void LineRecorder::find_line(llvm::SMLoc place) const {
  if (holds(macro_text_, place)) return;
  const llvm::SourceMgr& sources = parser_->getSourceManager();
  const unsigned buffer = sources.FindBufferContainingLoc(place);
  if (buffer == sources.getMainFileID() && !has_line_markers_) {
    current_ = {.line = sources.FindLineNumber(place, buffer)};
    return;
  }
  if (buffer == 0) return;
  const llvm::MemoryBuffer& text = *sources.getMemoryBuffer(buffer);
  if (text.getBufferIdentifier() == macro_buffer) macro_text_ = text.getBuffer();
  is_asking_ = true;
  parser_->Note(place, "");
  is_asking_ = false;
}

// The notes go from the instruction out to the first call of a macro.
bool LineRecorder::takes(const llvm::SMDiagnostic& diagnostic) {
  if (!is_asking_ || diagnostic.getKind() != llvm::SourceMgr::DK_Note) return false;
  if (diagnostic.getFilename() == macro_buffer) return true;
  const std::string name = diagnostic.getFilename().str();
  current_.file = std::ranges::find(files_, name) - files_.begin();
  if (current_.file == files_.size()) files_.push_back(name);
  current_.line = diagnostic.getLineNo();
  return true;
}

void LineRecorder::add_to(AssemblyLines& lines) const {
  const llvm::MCAssembler& assembler = *parser_->getStreamer().getAssemblerPtr();
  // Each instruction belongs to the last label before it, and to all that stand at the same place.
  std::map<std::pair<const llvm::MCSection*, std::uint64_t>, std::vector<std::size_t>> labels;
  for (const llvm::MCSymbol& symbol : assembler.symbols()) {
    if (symbol.isTemporary() || symbol.isVariable() || !symbol.isInSection()) continue;
    if (!symbol.getSection().hasInstructions()) continue;
    labels[{&symbol.getSection(), assembler.getSymbolOffset(symbol)}].push_back(
        lines.symbols.size());
    lines.symbols.push_back({symbol.getName().str()});
  }
  for (auto [fragment, line] : marks_) {
    const std::uint64_t offset = assembler.getFragmentOffset(*fragment) + line.offset;
    auto label = labels.upper_bound({fragment->getParent(), offset});
    if (label == labels.begin() || (--label)->first.first != fragment->getParent()) continue;
    line.offset = offset - label->first.second;
    for (const std::size_t index : label->second) lines.symbols[index].lines.push_back(line);
  }
  // Subsections are not in the order of the text.
  for (SymbolLines& symbol : lines.symbols)
    std::ranges::sort(symbol.lines, {}, &AssemblyLine::offset);
  lines.files = files_;
}

}  // namespace wavekiln
