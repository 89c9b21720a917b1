#include "container/host_file.h"

#include <algorithm>
#include <map>

#include "container/bundle.h"
#include "container/compression.h"
#include "support/damage.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

struct Record {
  static constexpr std::string_view magic = "FPIH";
  static constexpr std::string_view external_magic = "HIPK";
  static constexpr std::uint64_t pointer_offset = 8;
};

// An archive aligns its members to two bytes, so tables are copied and not read in place.
template <class T>
std::vector<T> table_in(ByteView bytes) {
  std::vector<T> rows(bytes.size() / sizeof(T));
  std::ranges::copy(bytes.first(rows.size() * sizeof(T)),
                    reinterpret_cast<std::byte*>(rows.data()));
  return rows;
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
  Result<std::vector<T>> table_at(std::uint64_t offset, std::uint64_t count) const {
    const std::uint64_t size = file_.bytes.size();
    if (count > size || !fits(offset, count * sizeof(T), size)) return damaged("it is cut short");
    return table_in<T>(file_.bytes.subspan(offset, count * sizeof(T)));
  }

  Result<> read_tables() {
    const Elf64_Ehdr& header = file_.header = TRY(table_at<Elf64_Ehdr>(0, 1)).front();
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_shoff == 0) {
      return {};
    }
    // A count too large for the header is in the first section.
    const Elf64_Shdr first = TRY(table_at<Elf64_Shdr>(header.e_shoff, 1)).front();
    file_.sections = TRY(
        table_at<Elf64_Shdr>(header.e_shoff, header.e_shnum != 0 ? header.e_shnum : first.sh_size));
    file_.segments = TRY(table_at<Elf64_Phdr>(header.e_phoff, header.e_phnum));
    for (const Elf64_Shdr& section : file_.sections) {
      if (section.sh_type != SHT_NOBITS && section.sh_type != SHT_NULL)
        TRY(table_at<std::byte>(section.sh_offset + section.sh_size, 0));
    }
    return {};
  }

  // Keyed by the offset within the section of records.
  std::map<std::uint64_t, Pointer> relocations_in(std::size_t index) {
    const Elf64_Shdr& records = file_.sections[index];
    std::map<std::uint64_t, Pointer> pointers;
    for (const Elf64_Shdr& table : file_.sections) {
      const bool applies = is_object() ? table.sh_info == index : (table.sh_flags & SHF_ALLOC) != 0;
      if (table.sh_type != SHT_RELA || !applies || table.sh_link >= file_.sections.size()) continue;
      const ByteView symbols = file_.contents_of(file_.sections[table.sh_link]);
      const ByteView rows = file_.contents_of(table);
      for (std::size_t at = 0; fits(at, sizeof(Elf64_Rela), rows.size());
           at += sizeof(Elf64_Rela)) {
        const auto row = load<Elf64_Rela>(&rows[at]);
        if (row.r_offset - records.sh_addr >= records.sh_size) continue;
        const std::uint64_t symbol_at = ELF64_R_SYM(row.r_info) * sizeof(Elf64_Sym);
        const auto symbol = fits(symbol_at, sizeof(Elf64_Sym), symbols.size())
                                ? load<Elf64_Sym>(&symbols[symbol_at])
                                : Elf64_Sym{};
        pointers[row.r_offset - records.sh_addr] = {
            symbol.st_value + row.r_addend,
            symbol.st_shndx,
            {table.sh_offset + at + offsetof(Elf64_Rela, r_addend)}};
      }
    }
    return pointers;
  }

  Result<> follow_records(std::size_t index) {
    const Elf64_Shdr& section = file_.sections[index];
    const ByteView records = file_.contents_of(section);
    std::map<std::uint64_t, Pointer> relocations = relocations_in(index);
    for (std::uint64_t at = 0; fits(at, 16, records.size()); at += 8) {
      const std::string_view magic = as_text(records.subspan(at, 4));
      if (magic == Record::external_magic || magic == "KPIH") {
        return Diagnostic{Status::invalid_image, "not-a-code-object",
                          cat(file_.name, " keeps its device code in a separate kpack archive"),
                          "use a build that holds its own device code"};
      }
      if (magic != Record::magic) continue;
      at += Record::pointer_offset;
      const auto in_place = load<std::uint64_t>(&records[at]);
      Pointer pointer = relocations.try_emplace(at, Pointer{in_place}).first->second;
      if (!is_object() && pointer.value == in_place)
        pointer.places.push_back(section.sh_offset + at);
      TRY(follow(pointer));
    }
    return {};
  }

  Result<> follow(const Pointer& pointer) {
    for (std::size_t index = 1; index < file_.sections.size(); ++index) {
      const Elf64_Shdr& section = file_.sections[index];
      const std::uint64_t offset = pointer.value - section.sh_addr;
      const bool may_hold =
          is_object() ? index == pointer.section : (section.sh_flags & SHF_ALLOC) != 0;
      if (!may_hold || offset >= file_.contents_of(section).size()) continue;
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
    if (!file_.name_of(section).starts_with(fatbin_section)) return;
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
