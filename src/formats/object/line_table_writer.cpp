// LLVM writes DWARF only from a whole assembler or linker, and that would lay the code out again.
#include "formats/object/line_table_writer.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Support/LEB128.h>

#include <array>
#include <map>

namespace wavekiln {
namespace {

using namespace llvm::dwarf;
using namespace llvm::ELF;

constexpr std::uint16_t dwarf_version = 4;

struct Writer {
  Bytes bytes;

  void octets(std::initializer_list<int> values) {
    for (const int value : values) append_value<std::uint8_t>(bytes, value);
  }
  void text(std::string_view value) {
    append(bytes, as_bytes(value));
    octets({0});
  }
  void operation(int code, std::uint64_t operand) {
    std::array<std::uint8_t, 10> digits{};
    const unsigned size =
        code == DW_LNS_advance_line
            ? llvm::encodeSLEB128(static_cast<std::int64_t>(operand), digits.data())
            : llvm::encodeULEB128(operand, digits.data());
    octets({code});
    append(bytes, std::as_bytes(std::span(digits).first(size)));
  }
};

Bytes after_its_length(ByteView contents) {
  Bytes bytes;
  append_value<std::uint32_t>(bytes, contents.size());
  append(bytes, contents);
  return bytes;
}

Bytes line_section(std::span<const LineRow> rows) {
  // Instructions of any size, and the operand counts of the twelve standard opcodes.
  Writer header;
  header.octets({1, 1, 1, -5, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1});
  header.octets({0});  // No folders.

  Writer program;
  program.octets({0, 9, DW_LNE_set_address});
  append_value(program.bytes, rows.front().address);
  std::map<std::string, std::size_t> files;
  LineRow last{rows.front().address, {.line = 1}};
  for (const LineRow& row : rows.first(rows.size() - 1)) {
    const auto& [file, line, column] = row.location;
    if (file == last.location.file && line == last.location.line && column == last.location.column)
      continue;
    if (!file.empty()) {
      const auto [known, is_new] = files.try_emplace(file, files.size() + 1);
      if (is_new) header.text(file);
      if (is_new) header.octets({0, 0, 0});
      program.operation(DW_LNS_set_file, known->second);
    }
    program.operation(DW_LNS_advance_pc, row.address - last.address);
    program.operation(DW_LNS_advance_line, std::uint64_t{line} - last.location.line);
    program.operation(DW_LNS_set_column, column);
    program.octets({DW_LNS_copy});
    last = row;
  }
  program.operation(DW_LNS_advance_pc, rows.back().address - last.address);
  program.octets({0, 1, DW_LNE_end_sequence});
  header.octets({0});

  Bytes unit;
  append_value(unit, dwarf_version);
  append(unit, after_its_length(header.bytes));
  append(unit, program.bytes);
  return after_its_length(unit);
}

Bytes abbreviation_section() {
  Writer table;
  table.octets({1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_stmt_list, DW_FORM_sec_offset,
                DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_addr, 0, 0, 0});
  return table.bytes;
}

Bytes info_section(std::span<const LineRow> rows) {
  Writer unit;
  append_value(unit.bytes, dwarf_version);
  // Where its abbreviations are, the size of an address, its abbreviation, and where its lines are.
  unit.octets({0, 0, 0, 0, 8, 1, 0, 0, 0, 0});
  append_value(unit.bytes, rows.front().address);
  append_value(unit.bytes, rows.back().address);
  return after_its_length(unit.bytes);
}

}  // namespace

Bytes with_line_table(ByteView object, std::span<const LineRow> rows) {
  auto header = load<Elf64_Ehdr>(object.data());
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  std::memcpy(sections.data(), &object[header.e_shoff], sections.size() * sizeof(Elf64_Shdr));
  const Elf64_Shdr old_names = sections[header.e_shstrndx];
  Writer names{to_bytes(object.subspan(old_names.sh_offset, old_names.sh_size))};

  Bytes file = to_bytes(object);
  const auto place = [&](Elf64_Shdr& section, ByteView contents) {
    section.sh_offset = file.size();
    section.sh_size = contents.size();
    append(file, contents);
  };
  for (const auto& [name, contents] : {std::pair(".debug_abbrev", abbreviation_section()),
                                       std::pair(".debug_info", info_section(rows)),
                                       std::pair(".debug_line", line_section(rows))}) {
    sections.push_back({.sh_name = static_cast<Elf64_Word>(names.bytes.size()),
                        .sh_type = SHT_PROGBITS,
                        .sh_addralign = 1});
    place(sections.back(), contents);
    names.text(name);
  }
  place(sections[header.e_shstrndx], names.bytes);

  file.resize(align_up(file.size(), 8));
  header.e_shoff = file.size();
  header.e_shnum = sections.size();
  append(file, std::as_bytes(std::span(sections)));
  store(file.data(), header);
  return file;
}

}  // namespace wavekiln
