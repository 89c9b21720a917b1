#include "edit/disasm/layout.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>

#include <bit>

#include "formats/object/sections.h"
#include "support/damage.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::disasm {
namespace {

using namespace llvm::ELF;
using Elf = llvm::object::ELF64LEFile;

class Reader {
 public:
  Reader(const Elf& elf, Outline& outline) : elf_(elf), outline_(outline) {}

  Result<Layout> read() {
    headers_ = TRY(checked(elf_.sections()));
    TRY(read_sections());
    for (const unsigned type : {SHT_SYMTAB, SHT_DYNSYM}) {
      for (const auto& header : headers_) {
        if (header.sh_type == type) TRY(read_symbols(header));
      }
    }
    for (const auto& header : headers_) {
      if (header.sh_type == SHT_RELA || header.sh_type == SHT_REL) TRY(read_relocations(header));
    }
    return std::move(layout_);
  }

 private:
  [[nodiscard]] Diagnostic damaged(std::string_view reason) const {
    return cannot_list(outline_.summary.name, reason);
  }

  template <class T>
  Result<T> checked(llvm::Expected<T> value) const {
    if (!value) return damaged(llvm::toString(value.takeError()));
    return std::move(*value);
  }

  Result<std::string> checked_name(llvm::Expected<llvm::StringRef> found) const {
    std::string name = TRY(checked(std::move(found))).str();
    if (printable(name) == name) return name;
    return damaged(cat("assembly cannot spell the name ", quote(name)));
  }

  [[nodiscard]] bool is_linked() const { return outline_.summary.is_linked; }

  Result<> read_sections() {
    Address next = 0;
    for (const auto& header : headers_) {
      if (header.sh_type == SHT_NOTE) TRY(read_notes(header));
      if ((header.sh_flags & SHF_ALLOC) == 0) continue;
      const std::string name = TRY(checked_name(elf_.getSectionName(header)));
      if (name == ".relro_padding") continue;
      if (is_linked() && name.find(' ') == std::string::npos)
        outline_.header.placements.push_back({name, header.sh_addr, header.sh_size});
      if (!holds_code_or_data(header.sh_type) || header.sh_size == 0) continue;

      Area area;
      area.alignment = std::bit_floor(std::clamp<std::uint64_t>(header.sh_addralign, 1, 1 << 20));
      area.start = is_linked() ? header.sh_addr.value() : align_up(next + 1, 1 << 20);
      if (!fits(area.start, header.sh_size, Address{1} << 48)) return damaged("it is too large");
      next = area.end = area.start + header.sh_size;
      area.section = {name, header.sh_type, header.sh_flags};
      if (header.sh_type != SHT_NOBITS)
        area.bytes = as_bytes(llvm::toStringRef(TRY(checked(elf_.getSectionContents(header)))));
      const auto [added, is_new] = layout_.areas.emplace(area.start, std::move(area));
      if (!is_new) return damaged("two of its sections are at one address");
      areas_[&header - headers_.data()] = &added->second;
    }
    return {};
  }

  // Reading the summary has checked them.
  Result<> read_notes(const Elf::Elf_Shdr& header) {
    const std::string section = TRY(checked_name(elf_.getSectionName(header)));
    llvm::Error error = llvm::Error::success();
    for (const auto note : elf_.notes(header, error)) {
      outline_.notes.push_back({section, note.getName().str(), note.getType(),
                                to_bytes(as_bytes(note.getDescAsStringRef(4)))});
    }
    return error ? damaged(llvm::toString(std::move(error))) : Result<>();
  }

  [[nodiscard]] Address address_of(const Elf::Elf_Sym& symbol) const {
    const auto area = areas_.find(symbol.st_shndx);
    return symbol.st_value + (is_linked() || area == areas_.end() ? 0 : area->second->start);
  }

  Result<> read_symbols(const Elf::Elf_Shdr& table) {
    const llvm::StringRef strings = TRY(checked(elf_.getStringTableForSymtab(table)));
    // Backwards, so that where a name repeats, the global symbol keeps it.
    for (const auto& symbol : llvm::reverse(TRY(checked(elf_.symbols(&table))))) {
      Label label{TRY(checked_name(symbol.getName(strings))),
                  0,
                  symbol.st_size,
                  symbol.getBinding(),
                  symbol.getType(),
                  symbol.getVisibility()};
      if (label.name.empty() || label.type == STT_SECTION) continue;
      if (!label.is_local() && layout_.names.contains(label.name)) continue;
      const auto area = areas_.find(symbol.st_shndx);
      if (area == areas_.end() && label.is_local()) continue;
      label.name = layout_.claim_name(label.name);
      if (area != areas_.end()) {
        const Address address =
            std::clamp(address_of(symbol), area->second->start, area->second->end);
        area->second->labels.emplace(address, std::move(label));
      } else if (symbol.isUndefined()) {
        outline_.undefined.insert(outline_.undefined.begin(), std::move(label));
      } else if (symbol.isCommon()) {
        return damaged(cat(quote(label.name), " is a common symbol; link the object first"));
      } else {
        label.offset = symbol.st_value;
        outline_.constants.push_back(std::move(label));
      }
    }
    return {};
  }

  Result<> read_relocations(const Elf::Elf_Shdr& header) {
    const auto patched = areas_.find(header.sh_info);
    if (is_linked() ? (header.sh_flags & SHF_ALLOC) == 0 : patched == areas_.end()) return {};
    const Address base = is_linked() ? 0 : patched->second->start;
    const Elf::Elf_Shdr* table = TRY(checked(elf_.getSection(header.sh_link)));
    const auto add = [&](const Elf::Elf_Rel& row, std::int64_t addend) -> Result<> {
      Link link{row.getType(false), static_cast<Address>(addend)};
      if (link.type == R_AMDGPU_NONE) return {};
      if (link.type == R_AMDGPU_RELATIVE64) link.type = R_AMDGPU_ABS64;
      if (const auto* symbol = TRY(checked(elf_.getRelocationSymbol(row, table)))) {
        if (symbol->getBinding() == STB_LOCAL) {
          link.target += address_of(*symbol);
        } else {
          link.symbol = TRY(
              checked_name(symbol->getName(TRY(checked(elf_.getStringTableForSymtab(*table))))));
        }
      }
      layout_.links[base + row.r_offset] = std::move(link);
      return {};
    };
    if (header.sh_type == SHT_RELA) {
      for (const auto& row : TRY(checked(elf_.relas(header)))) TRY(add(row, row.r_addend));
      return {};
    }
    // LLVM 15 left the addend in the field.
    for (const auto& row : TRY(checked(elf_.rels(header)))) {
      const ByteView field = layout_.bytes_at(base + row.r_offset, 4);
      TRY(add(row, field.empty() ? 0 : load<std::int32_t>(field.data())));
    }
    return {};
  }

  const Elf& elf_;
  Outline& outline_;
  Layout layout_;
  Elf::Elf_Shdr_Range headers_;
  std::map<std::size_t, Area*> areas_;  // By section number.
};

}  // namespace

Result<Layout> Layout::read(ByteView object, Outline& outline) {
  const Elf elf = llvm::cantFail(Elf::create(as_text(object)));
  const Processor& processor = *outline.summary.target.processor;
  if (outline.summary.version < 4 || &processor.in_llvm() != &processor)
    outline.header.identity = {outline.summary.version, elf.getHeader().e_flags};
  return Reader(elf, outline).read();
}

Area& Layout::area_near(Address address) {
  const auto after = areas.upper_bound(address);
  if (after == areas.begin()) return after->second;
  Area& below = std::prev(after)->second;
  const bool is_nearer_next =
      after != areas.end() && address > below.end && after->first - address < address - below.end;
  return is_nearer_next ? after->second : below;
}

ByteView Layout::bytes_at(Address address, std::uint64_t size) {
  if (areas.empty()) return {};
  const Area& area = area_near(address);
  const std::uint64_t offset = address - area.start;
  return fits(offset, size, area.bytes.size()) ? area.bytes.subspan(offset, size) : ByteView();
}

std::string Layout::claim_name(const std::string& name) {
  std::string candidate = name;
  for (unsigned count = 1; !names.insert(candidate).second; ++count)
    candidate = cat(name, '.', count);
  return candidate;
}

Diagnostic cannot_list(std::string_view object_name, std::string_view reason) {
  return damaged_file(cat(object_name, " cannot be listed: ", reason));
}

}  // namespace wavekiln::disasm
