// A compiler passes the name as the third or fourth argument, and loads its address just before the
// call. So each call is found by its bytes, and then the nearest load of a string before it.
#include "formats/container/registrations.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

namespace wavekiln {
namespace {

using namespace llvm::ELF;

constexpr std::uint8_t call_relative = 0xe8, jump_relative = 0xe9;
constexpr std::uint8_t move_to_ecx = 0xb9, move_to_edx = 0xba, load_address = 0x8d;
constexpr std::string_view call_through_slot = "\xff\x15", jump_through_slot = "\xff\x25";
constexpr std::uint64_t longest_argument_setup = 160;

// Empty for any other function.
std::optional<bool> registers_kernel(std::string_view function) {
  if (function == "__hipRegisterFunction") return true;
  if (function == "__hipRegisterVar" || function == "__hipRegisterManagedVar") return false;
  return std::nullopt;
}

std::string_view string_at(ByteView bytes, std::uint64_t offset) {
  const std::string_view rest = as_text(bytes).substr(std::min(offset, bytes.size()));
  return rest.substr(0, rest.find('\0'));
}

bool is_symbol_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '$' || c >= 0x80;
  });
}

class Scanner {
 public:
  explicit Scanner(const HostFile& file) : file_(file) {}

  std::vector<Registration> scan() {
    if (!is_object()) find_imports();
    for (const Elf64_Shdr& section : file_.sections) {
      if (is_object() && section.sh_type == SHT_RELA) scan_relocations(section);
      if (!is_object() && (section.sh_flags & SHF_EXECINSTR) != 0) scan_linked(section);
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool is_object() const { return file_.header.e_type == ET_REL; }

  [[nodiscard]] const Elf64_Shdr& section_at(std::size_t index) const {
    return file_.sections[index < file_.sections.size() ? index : SHN_UNDEF];
  }

  // Where the 32-bit distance at `field` leads.
  static std::uint64_t follow(const Elf64_Shdr& section, ByteView code, std::uint64_t field) {
    return section.sh_addr + field + 4 + load<std::int32_t>(&code[field]);
  }

  // The GOT's slots for the three functions, and the PLT's entries that jump through those.
  void find_imports() {
    for (const Elf64_Shdr& table : file_.sections) {
      if (table.sh_type != SHT_RELA || (table.sh_flags & SHF_ALLOC) == 0) continue;
      file_.for_each_relocation(table, [&](const HostRelocation& row) {
        if (const auto is_kernel = registers_kernel(row.symbol_name))
          imports_[row.offset] = *is_kernel;
      });
    }
    for (const Elf64_Shdr& section : file_.sections) {
      if (!file_.name_of(section).starts_with(".plt")) continue;
      const ByteView code = file_.contents_of(section);
      for (std::uint64_t at = 0; fits(at, 6, code.size()); ++at) {
        if (as_text(code).substr(at, 2) != jump_through_slot) continue;
        const auto slot = imports_.find(follow(section, code, at + 2));
        const std::uint64_t entry = at - at % std::max<std::uint64_t>(section.sh_addralign, 1);
        if (slot != imports_.end()) imports_[section.sh_addr + entry] = slot->second;
      }
    }
  }

  void scan_linked(const Elf64_Shdr& section) {
    const ByteView code = file_.contents_of(section);
    const auto string_of = [&](std::uint64_t field, bool is_relative) -> std::string_view {
      if (is_relative) return name_at_address(follow(section, code, field));
      if (file_.header.e_type != ET_EXEC) return {};
      return name_at_address(load<std::uint32_t>(&code[field]));
    };
    for (std::uint64_t field = 2; fits(field, 4, code.size()) && !imports_.empty(); ++field) {
      const auto opcode = load<std::uint8_t>(&code[field - 1]);
      if (opcode != call_relative && opcode != jump_relative &&
          as_text(code).substr(field - 2, 2) != call_through_slot) {
        continue;
      }
      const auto callee = imports_.find(follow(section, code, field));
      if (callee != imports_.end()) take_name(code, field, callee->second, string_of);
    }
  }

  void scan_relocations(const Elf64_Shdr& table) {
    const Elf64_Shdr& section = section_at(table.sh_info);
    if ((section.sh_flags & SHF_EXECINSTR) == 0) return;
    std::map<std::uint64_t, HostRelocation> operands;
    std::map<std::uint64_t, bool> calls;
    file_.for_each_relocation(table, [&](const HostRelocation& row) {
      operands[row.offset] = row;
      if (const auto is_kernel = registers_kernel(row.symbol_name)) calls[row.offset] = *is_kernel;
    });
    const auto string_of = [&](std::uint64_t field, bool is_relative) -> std::string_view {
      const auto operand = operands.find(field);
      if (operand == operands.end()) return {};
      const HostRelocation& row = operand->second;
      return name_in(section_at(row.symbol_section),
                     row.symbol_value + row.addend + (is_relative ? 4 : 0));
    };
    const ByteView code = file_.contents_of(section);
    for (const auto [field, is_kernel] : calls) {
      if (fits(field, 4, code.size())) take_name(code, field, is_kernel, string_of);
    }
  }

  // The search ends at the call before, whose name may be of the other kind.
  void take_name(ByteView code, std::uint64_t call, bool is_kernel, auto string_of) {
    std::uint64_t stop = call - std::min(call, longest_argument_setup);
    if (last_code_ == code.data()) stop = std::max(stop, last_call_);
    last_code_ = code.data();
    last_call_ = call;
    for (std::uint64_t field = call; field-- > stop + 2;) {
      const auto [first, second] = load<std::array<std::uint8_t, 2>>(&code[field - 2]);
      const bool is_relative = first == load_address && (second & 0xc7) == 0x05;
      if (!is_relative && second != move_to_ecx && second != move_to_edx) continue;
      const std::string_view name = string_of(field, is_relative);
      if (!name.empty()) return found_.push_back({name, is_kernel});
    }
  }

  [[nodiscard]] std::string_view name_at_address(std::uint64_t address) const {
    for (const Elf64_Shdr& section : file_.sections) {
      if ((section.sh_flags & SHF_ALLOC) != 0 && address - section.sh_addr < section.sh_size)
        return name_in(section, address - section.sh_addr);
    }
    return {};
  }

  [[nodiscard]] std::string_view name_in(const Elf64_Shdr& section, std::uint64_t offset) const {
    if (!file_.name_of(section).starts_with(".rodata")) return {};
    const std::string_view text = string_at(file_.contents_of(section), offset);
    return is_symbol_name(text) ? text : std::string_view();
  }

  const HostFile& file_;
  std::map<std::uint64_t, bool> imports_;  // By address: whether it registers a kernel.
  const std::byte* last_code_ = nullptr;
  std::uint64_t last_call_ = 0;
  std::vector<Registration> found_;
};

}  // namespace

std::vector<Registration> registrations_in(const HostFile& file) {
  if (file.header.e_machine != EM_X86_64 || file.sections.empty()) return {};
  return Scanner(file).scan();
}

}  // namespace wavekiln
