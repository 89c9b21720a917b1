#include "formats/container/host_file.h"

#include <llvm/Object/ELF.h>

#include <algorithm>
#include <map>

#include "formats/container/bundle.h"
#include "formats/container/compression.h"
#include "support/damage.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using namespace llvm::ELF;

constexpr std::uint64_t record_bytes = 24;
constexpr std::uint64_t pointer_offset = 8;
constexpr std::uint64_t number_offset = 16;

using Elf = llvm::object::ELF64LEFile;

template <class Plain, class Row>
std::vector<Plain> copied(llvm::ArrayRef<Row> rows) {
  std::vector<Plain> copies;
  for (const Row& row : rows) copies.push_back(std::bit_cast<Plain>(row));
  return copies;
}

class Reader {
 public:
  explicit Reader(HostFile& file) : file_(file) {}

  Result<> read() {
    TRY(read_tables());
    for (std::size_t index = 0; index < file_.sections.size(); ++index) {
      if (file_.name_of(file_.sections[index]) == ".hipFatBinSegment") TRY(follow_records(index));
    }
    if (file_.bundles.empty()) TRY(scan_sections());
    for (HostBundle& bundle : file_.bundles) measure_room(bundle);
    return {};
  }

 private:
  // What a record points to: an address, or in an object an offset into a section.
  struct Pointer {
    std::uint64_t value = 0;
    std::size_t section = 0;
    std::vector<std::uint64_t> places;
  };

  [[nodiscard]] Diagnostic damaged(std::string_view reason) const {
    return damaged_file(cat(file_.name, " is a damaged ELF file: ", reason));
  }

  template <class T>
  Result<T> checked(llvm::Expected<T> value) const {
    if (!value) return damaged("it is cut short: " + llvm::toString(value.takeError()));
    return std::move(*value);
  }

  Result<> read_tables() {
    const Elf elf = TRY(checked(Elf::create(as_text(file_.bytes))));
    const Elf::Elf_Ehdr& header = elf.getHeader();
    file_.header = std::bit_cast<Elf64_Ehdr>(header);
    if (header.getFileClass() != ELFCLASS64 || header.getDataEncoding() != ELFDATA2LSB) return {};
    const auto sections = TRY(checked(elf.sections()));
    if (sections.empty()) return {};
    for (const Elf::Elf_Shdr& section : sections) {
      if (section.sh_type != SHT_NOBITS && section.sh_type != SHT_NULL)
        TRY(checked(elf.getSectionContents(section)));
    }
    file_.sections = copied<Elf64_Shdr>(sections);
    file_.segments = copied<Elf64_Phdr>(TRY(checked(elf.program_headers())));
    return {};
  }

  // Keyed by the offset within the section of records.
  std::map<std::uint64_t, Pointer> relocations_in(std::size_t index) {
    const Elf64_Shdr& records = file_.sections[index];
    std::map<std::uint64_t, Pointer> pointers;
    for (const Elf64_Shdr& table : file_.sections) {
      const bool applies = is_object() ? table.sh_info == index : (table.sh_flags & SHF_ALLOC) != 0;
      if (table.sh_type != SHT_RELA || !applies) continue;
      file_.for_each_relocation(table, [&](const HostRelocation& row) {
        if (row.offset - records.sh_addr >= records.sh_size) return;
        pointers[row.offset - records.sh_addr] = {
            row.symbol_value + row.addend, row.symbol_section, {row.addend_offset}};
      });
    }
    return pointers;
  }

  Result<> follow_records(std::size_t index) {
    const Elf64_Shdr& section = file_.sections[index];
    const ByteView records = file_.contents_of(section);
    std::map<std::uint64_t, Pointer> relocations = relocations_in(index);
    for (std::uint64_t at = 0; fits(at, 16, records.size()); at += 8) {
      const std::string_view magic = as_text(records.subspan(at, 4));
      const bool is_external =
          magic == kpack_record_magic && fits(at, record_bytes, records.size());
      if (magic != record_magic && !is_external) continue;
      const std::uint64_t record = section.sh_offset + at;
      at += pointer_offset;
      const auto in_place = load<std::uint64_t>(&records[at]);
      Pointer pointer = relocations.try_emplace(at, Pointer{in_place}).first->second;
      if (!is_object() && pointer.value == in_place)
        pointer.places.push_back(section.sh_offset + at);
      TRY(follow(pointer, is_external ? std::optional(record) : std::nullopt));
    }
    return {};
  }

  Result<> follow(const Pointer& pointer, std::optional<std::uint64_t> kpack_record) {
    for (std::size_t index = 1; index < file_.sections.size(); ++index) {
      const Elf64_Shdr& section = file_.sections[index];
      const std::uint64_t offset = pointer.value - section.sh_addr;
      const bool may_hold =
          is_object() ? index == pointer.section : (section.sh_flags & SHF_ALLOC) != 0;
      if (!may_hold || offset >= file_.contents_of(section).size()) continue;
      if (kpack_record) {
        const auto number = load<std::uint32_t>(&file_.bytes[*kpack_record + number_offset]);
        const ByteView map = file_.contents_of(section).subspan(offset);
        file_.bundles.push_back({map.first(0), index, section.sh_offset + offset, 0, pointer.places,
                                 TRY(KpackReference::read(map, number, file_.name)),
                                 *kpack_record});
        break;
      }
      auto known =
          std::ranges::find(file_.bundles, section.sh_offset + offset, &HostBundle::offset);
      HostBundle& bundle = known != file_.bundles.end() ? *known : *TRY(add_bundle(index, offset));
      bundle.pointers.insert(bundle.pointers.end(), pointer.places.begin(), pointer.places.end());
      break;
    }
    return {};
  }

  // An object that only carries a bundle for others to register has no records.
  Result<> scan_sections() {
    for (std::size_t index = 0; index < file_.sections.size(); ++index) {
      if (file_.name_of(file_.sections[index]) != fatbin_section) continue;
      const std::string_view contents = as_text(file_.contents_of(file_.sections[index]));
      for (std::size_t at = contents.find_first_not_of('\0'); at != std::string_view::npos;)
        at = contents.find_first_not_of('\0', at + TRY(add_bundle(index, at))->bytes.size());
    }
    return {};
  }

  Result<HostBundle*> add_bundle(std::size_t index, std::uint64_t offset) {
    const ByteView rest = file_.contents_of(file_.sections[index]).subspan(offset);
    if (!is_bundle(rest) && !is_compressed_bundle(rest))
      return damaged("its device code is no offload bundle");
    const std::uint64_t size = TRY(is_bundle(rest) ? plain_bundle_size(rest, file_.name)
                                                   : compressed_bundle_size(rest, file_.name));
    return &file_.bundles.emplace_back(
        HostBundle{rest.first(size), index, file_.sections[index].sh_offset + offset, size});
  }

  // The zeros that align the next bundle are free, but in any other section they may be data.
  void measure_room(HostBundle& bundle) const {
    const Elf64_Shdr& section = file_.sections[bundle.section];
    if (bundle.kpack || !file_.name_of(section).starts_with(fatbin_section)) return;
    const std::string_view rest =
        as_text(file_.contents_of(section).subspan(bundle.offset - section.sh_offset));
    bundle.room = std::min(rest.find_first_not_of('\0', bundle.bytes.size()), rest.size());
  }

  [[nodiscard]] bool is_object() const { return file_.header.e_type == ET_REL; }

  HostFile& file_;
};

}  // namespace

Result<HostFile> HostFile::read(ByteView bytes, std::string_view name) {
  HostFile file{.name = std::string(name), .bytes = bytes};
  TRY(Reader(file).read());
  return file;
}

ByteView HostFile::contents_of(const Elf64_Shdr& section) const {
  if (section.sh_type == SHT_NOBITS || !fits(section.sh_offset, section.sh_size, bytes.size()))
    return {};
  return bytes.subspan(section.sh_offset, section.sh_size);
}

std::size_t HostFile::names_section() const {
  return header.e_shstrndx == SHN_XINDEX ? sections.front().sh_link : header.e_shstrndx;
}

std::string_view HostFile::name_of(const Elf64_Shdr& section) const {
  if (names_section() >= sections.size()) return {};
  std::string_view names = as_text(contents_of(sections[names_section()]));
  names.remove_prefix(std::min<std::size_t>(section.sh_name, names.size()));
  return names.substr(0, names.find('\0'));
}

void HostFile::for_each_relocation(const Elf64_Shdr& table,
                                   const std::function<void(const HostRelocation&)>& visit) const {
  using llvm::expectedToOptional;
  const Elf elf = llvm::cantFail(Elf::create(as_text(bytes)));
  const auto rows = expectedToOptional(elf.relas(std::bit_cast<Elf::Elf_Shdr>(table)));
  const auto* symbols = expectedToOptional(elf.getSection(table.sh_link)).value_or(nullptr);
  if (!rows || symbols == nullptr) return;
  const llvm::StringRef names =
      expectedToOptional(elf.getStringTableForSymtab(*symbols)).value_or("");

  for (const Elf::Elf_Rela& row : *rows) {
    const auto* addend = reinterpret_cast<const std::byte*>(&row.r_addend);
    HostRelocation relocation{row.r_offset, row.r_addend,
                              static_cast<std::uint64_t>(addend - bytes.data())};
    if (const auto* symbol =
            expectedToOptional(elf.getRelocationSymbol(row, symbols)).value_or(nullptr)) {
      relocation.symbol_name = expectedToOptional(symbol->getName(names)).value_or("");
      relocation.symbol_value = symbol->st_value;
      relocation.symbol_section = symbol->st_shndx;
    }
    visit(relocation);
  }
}

bool HostFile::needs_library(std::string_view soname) const {
  return std::ranges::any_of(sections, [&](const Elf64_Shdr& section) {
    return name_of(section) == ".dynstr" &&
           as_text(contents_of(section)).find(cat('\0', soname, '\0')) != std::string_view::npos;
  });
}

bool HostFile::has_relocatable_device_code() const {
  return std::ranges::any_of(sections, [&](const Elf64_Shdr& section) {
    return name_of(section).starts_with(bundle_magic) || name_of(section) == ".llvm.offloading";
  });
}

}  // namespace wavekiln
