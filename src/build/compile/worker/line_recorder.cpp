#include "build/compile/worker/line_recorder.h"

#include <llvm/MC/MCAssembler.h>

#include <algorithm>
#include <map>

namespace wavekiln {
namespace {

bool holds(llvm::StringRef text, llvm::SMLoc place) {
  return place.getPointer() >= text.begin() && place.getPointer() < text.end();
}

std::uint32_t number_of(const std::string& file, std::vector<std::string>& files) {
  const std::size_t index = std::ranges::find(files, file) - files.begin();
  if (index == files.size()) files.push_back(file);
  return index;
}

void follow_line_markers(AssemblyLines& lines, const Assembly& assembly) {
  for (SymbolLines& symbol : lines.symbols) {
    for (AssemblyLine& line : symbol.lines) {
      const SourceLocation origin = assembly.origin_of({lines.files[line.file], line.line});
      const SourceLocation before = assembly.origin_of({lines.files.front(), line.line_before});
      line = {line.offset, number_of(origin.file, lines.files), origin.line,
              line.line_before != 0 && before.file == lines.files.front() ? before.line : 0};
    }
  }
}

}  // namespace

void LineRecorder::watch(llvm::MCAsmParser& parser) {
  parser_ = &parser;
  expansions_ = std::make_unique<Expansions>(parser.getSourceManager(), parser.getContext());
  const llvm::SourceMgr& sources = parser.getSourceManager();
  files_ = {sources.getMemoryBuffer(sources.getMainFileID())->getBufferIdentifier().str()};
}

void LineRecorder::encodeInstruction(const llvm::MCInst& instruction,
                                     llvm::SmallVectorImpl<char>& bytes,
                                     llvm::SmallVectorImpl<llvm::MCFixup>& fixups,
                                     const llvm::MCSubtargetInfo& subtarget) const {
  encoder_->encodeInstruction(instruction, bytes, fixups, subtarget);
  last_encoded_ = instruction;
  if (!instruction.getLoc().isValid()) return;
  find_line(instruction.getLoc());
  const llvm::MCStreamer& streamer = parser_->getStreamer();
  current_.offset = streamer.getCurFragSize();
  marks_.push_back({streamer.getCurrentFragment(), current_});
}

// Only the parser knows where a macro was called, and it tells that only in diagnostics.
void LineRecorder::find_line(llvm::SMLoc place) const {
  if (holds(macro_text_, place)) {
    current_.line_before = expansions_->line_before(place);
    return;
  }
  const llvm::SourceMgr& sources = parser_->getSourceManager();
  const unsigned buffer = sources.FindBufferContainingLoc(place);
  if (buffer == sources.getMainFileID()) {
    const unsigned line = sources.FindLineNumber(place, buffer);
    current_ = {.line = line, .line_before = line};
    return;
  }
  if (buffer == 0) return;
  const llvm::MemoryBuffer& text = *sources.getMemoryBuffer(buffer);
  if (text.getBufferIdentifier() == macro_buffer) macro_text_ = text.getBuffer();
  calls_.clear();
  is_asking_ = true;
  parser_->Note(place, "");
  is_asking_ = false;
  expansions_->note_calls(calls_);
  current_.line_before = expansions_->line_before(place);
}

// The notes go from the instruction out to the first call of a macro.
bool LineRecorder::takes(const llvm::SMDiagnostic& diagnostic) {
  if (!is_asking_ || diagnostic.getKind() != llvm::SourceMgr::DK_Note) return false;
  calls_.push_back(diagnostic.getLoc());
  if (diagnostic.getFilename() == macro_buffer) return true;
  current_.file = number_of(diagnostic.getFilename().str(), files_);
  current_.line = diagnostic.getLineNo();
  return true;
}

AssemblyLines LineRecorder::lines_of(const Assembly& assembly) const {
  AssemblyLines lines{files_, assembly.descriptor_lines};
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
    const auto label = std::reverse_iterator(labels.upper_bound({fragment->getParent(), offset}));
    if (label == labels.rend() || label->first.first != fragment->getParent()) continue;
    line.offset = offset - label->first.second;
    for (const std::size_t index : label->second) lines.symbols[index].lines.push_back(line);
  }
  // Subsections are not in the order of the text.
  for (SymbolLines& symbol : lines.symbols)
    std::ranges::sort(symbol.lines, {}, &AssemblyLine::offset);
  if (!assembly.line_markers.empty()) follow_line_markers(lines, assembly);
  return lines;
}

}  // namespace wavekiln
