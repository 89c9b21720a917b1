#include "observe/debug/debug_info.h"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ELFObjectFile.h>

#include <filesystem>

#include "formats/object/names.h"
#include "formats/object/sections.h"
#include "formats/object/toolchain_headers.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

namespace dwarf = llvm::dwarf;
namespace fs = std::filesystem;

// An editor gives the whole path, and a person only its end.
bool is_named(const std::string& path, std::string_view name) {
  const std::string wanted = fs::path(name).lexically_normal();
  std::error_code ignored;
  return name.empty() || path == wanted || path.ends_with('/' + wanted) ||
         (fs::path(path).filename() == fs::path(name).filename() &&
          fs::equivalent(path, name, ignored));
}

void add_variables(llvm::DWARFDie scope, u32 address, std::vector<llvm::DWARFDie>& all) {
  for (const llvm::DWARFDie child : scope) {
    if (child.getTag() == dwarf::DW_TAG_lexical_block && child.addressRangeContainsAddress(address))
      add_variables(child, address, all);
  }
  for (const llvm::DWARFDie child : scope) {
    const dwarf::Tag tag = child.getTag();
    if ((tag == dwarf::DW_TAG_variable || tag == dwarf::DW_TAG_formal_parameter) &&
        child.getShortName() != nullptr) {
      all.push_back(child);
    }
  }
}

llvm::DWARFDie find_in(llvm::DWARFDie scope, std::string_view name, bool is_type) {
  for (const llvm::DWARFDie child : scope) {
    const dwarf::Tag tag = child.getTag();
    const char* own = child.getShortName();
    if (own != nullptr && own == name &&
        (is_type ? dwarf::isType(tag) : tag == dwarf::DW_TAG_variable)) {
      return child;
    }
    if (tag != dwarf::DW_TAG_namespace) continue;
    if (const llvm::DWARFDie inner = find_in(child, name, is_type)) return inner;
  }
  return {};
}

}  // namespace

struct DebugInfo::Dwarf {
  explicit Dwarf(llvm::object::ELF64LEObjectFile elf) : file(std::move(elf)) {}

  llvm::object::ELF64LEObjectFile file;
  std::unique_ptr<llvm::DWARFContext> context =
      llvm::DWARFContext::create(file, llvm::DWARFContext::ProcessDebugRelocations::Ignore, nullptr,
                                 "", llvm::consumeError, llvm::consumeError);
};

DebugInfo::DebugInfo(const CodeObject& object) : object_(object) {
  if (!has_debug_info(object.bytes)) return;
  auto file = llvm::expectedToOptional(
      llvm::object::ELF64LEObjectFile::create(llvm::MemoryBufferRef(as_text(object.bytes), "")));
  if (file) dwarf_ = std::make_unique<Dwarf>(std::move(*file));
}

DebugInfo::~DebugInfo() = default;

const std::vector<Frame>& DebugInfo::frames_at(u32 address) {
  std::vector<Frame>& frames = frames_[address];
  if (!frames.empty()) return frames;
  const Symbol* symbol = object_.function_at(address);
  const std::string outermost = symbol != nullptr ? base_name(symbol->name) : "??";
  llvm::DWARFUnit* unit = dwarf_ ? dwarf_->context->getCompileUnitForCodeAddress(address) : nullptr;
  if (unit != nullptr) {
    llvm::SmallVector<llvm::DWARFDie> chain;
    unit->getInlinedChainForAddress(address, chain);
    const llvm::DIInliningInfo lines = dwarf_->context->getInliningInfoForAddress(
        {address}, {llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath});
    for (unsigned depth = 0; depth < lines.getNumberOfFrames(); ++depth) {
      const llvm::DILineInfo& line = lines.getFrame(depth);
      const bool is_inlined = depth + 1 < lines.getNumberOfFrames();
      if (is_inlined && is_toolchain_header(line.FileName)) continue;
      const llvm::DWARFDie die = depth < chain.size() ? chain[depth] : llvm::DWARFDie();
      const char* name = is_inlined && die ? die.getShortName() : nullptr;
      frames.push_back({name != nullptr ? name : outermost,
                        {fs::path(line.FileName).lexically_normal(), line.Line, line.Column},
                        die,
                        address});
    }
  }
  if (frames.empty()) frames.push_back({.function = outermost, .address = address});
  return frames;
}

const std::map<u32, DebugInfo::Row>& DebugInfo::rows_of(const Symbol& function) {
  const auto [entry, is_new] = rows_.try_emplace(function.address);
  llvm::DWARFUnit* unit =
      is_new && dwarf_ ? dwarf_->context->getCompileUnitForCodeAddress(function.address) : nullptr;
  const auto* table = unit != nullptr ? dwarf_->context->getLineTableForUnit(unit) : nullptr;
  if (table == nullptr) return entry->second;
  for (const llvm::DWARFDebugLine::Row& row : table->Rows) {
    // Assembly often gives its functions no size.
    const u64 address = row.Address.Address;
    const bool is_inside = function.size != 0 ? address - function.address < function.size
                                              : object_.function_at(address) == &function;
    if (!is_inside || row.EndSequence || row.Line == 0) continue;
    Row& known = entry->second[address];
    known.starts_statement |= row.IsStmt != 0;
    known.ends_prologue |= row.PrologueEnd != 0;
  }
  return entry->second;
}

bool DebugInfo::starts_statement(u32 address) {
  const Symbol* function = object_.function_at(address);
  if (function == nullptr) return true;
  const auto& rows = rows_of(*function);
  const auto row = rows.find(address);
  return row != rows.end() && row->second.starts_statement && address >= after_prologue(*function);
}

u32 DebugInfo::after_prologue(const Symbol& function) {
  // Without a frame, nothing waits to be stored in one.
  const llvm::DWARFDie die = frames_at(function.address).back().die;
  if (!die || !die.find(dwarf::DW_AT_frame_base)) return function.address;
  for (const auto& [address, row] : rows_of(function)) {
    if (row.ends_prologue) return address;
  }
  return function.address;
}

// Each copy of the function that has the line gets one place: the first instruction of that line,
// or else of the next one that has code.
std::set<u32> DebugInfo::find_line(const Symbol& function, std::string_view file, unsigned line) {
  std::map<u64, std::tuple<unsigned, bool, u32>> best;
  for (const auto& [address, row] : rows_of(function)) {
    for (const Frame& frame : frames_at(address)) {
      const unsigned own = frame.location.line;
      const u64 first =
          frame.die ? frame.die.getDeclLine() : frames_at(function.address).back().location.line;
      if (own < line || (own > line && first > line) || !is_named(frame.location.file, file))
        continue;
      const std::tuple candidate{own, !row.starts_statement, address};
      auto& kept = best.try_emplace(frame.die ? frame.die.getOffset() : 0, candidate).first->second;
      kept = std::min(kept, candidate);
    }
  }
  std::set<u32> places;
  for (const auto& [copy, candidate] : best)
    places.insert(std::max(std::get<2>(candidate), after_prologue(function)));
  return places;
}

std::set<u32> DebugInfo::find_inlined(const Symbol& function, std::string_view name) {
  std::set<u64> copies;
  std::set<u32> places;
  for (const auto& [address, row] : rows_of(function)) {
    const std::vector<Frame>& frames = frames_at(address);
    for (const Frame& frame : std::span(frames).first(frames.size() - 1)) {
      if (frame.function == name && frame.die && copies.insert(frame.die.getOffset()).second)
        places.insert(address);
    }
  }
  return places;
}

std::vector<llvm::DWARFDie> DebugInfo::variables_of(const Frame& frame) const {
  std::vector<llvm::DWARFDie> all;
  if (dwarf_ && frame.die) add_variables(frame.die, frame.address, all);
  return all;
}

llvm::DWARFDie DebugInfo::find_global(std::string_view name, bool is_type) const {
  if (!dwarf_) return {};
  for (const auto& unit : dwarf_->context->compile_units()) {
    if (const llvm::DWARFDie found = find_in(unit->getUnitDIE(false), name, is_type)) return found;
  }
  return {};
}

}  // namespace wavekiln::observe
