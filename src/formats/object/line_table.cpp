#include "formats/object/line_table.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/Path.h>

#include "formats/object/sections.h"
#include "formats/object/toolchain_headers.h"

namespace wavekiln {

struct LineTable::Dwarf {
  llvm::object::ELF64LEObjectFile file;
  // Damaged debug information only means that no line is known.
  std::unique_ptr<llvm::DWARFContext> context =
      llvm::DWARFContext::create(file, llvm::DWARFContext::ProcessDebugRelocations::Ignore, nullptr,
                                 "", llvm::consumeError, llvm::consumeError);
};

LineTable::LineTable(ByteView object) {
  if (!has_debug_info(object)) return;
  auto file = llvm::object::ELF64LEObjectFile::create(llvm::MemoryBufferRef(as_text(object), ""));
  if (!file) {
    llvm::consumeError(file.takeError());
    return;
  }
  dwarf_.reset(new Dwarf{std::move(*file)});  // NOLINT(modernize-make-unique): an aggregate
}

LineTable::~LineTable() = default;

SourceLocation LineTable::at(std::uint64_t address) const {
  if (!dwarf_) return {};
  const llvm::DIInliningInfo frames = dwarf_->context->getInliningInfoForAddress(
      {address}, {llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath});
  SourceLocation location;
  for (unsigned depth = 0; depth < frames.getNumberOfFrames(); ++depth) {
    const llvm::DILineInfo& frame = frames.getFrame(depth);
    if (frame.FileName == llvm::DILineInfo::BadString) continue;
    location = {llvm::sys::path::remove_leading_dotslash(frame.FileName).str(), frame.Line,
                frame.Column};
    if (frame.Line != 0 && !is_toolchain_header(frame.FileName)) break;
  }
  return location;
}

}  // namespace wavekiln
