#include "formats/object/sections.h"

#include <llvm/Object/ELF.h>

namespace wavekiln {
namespace {

using namespace llvm::ELF;

// A damaged section is passed over: parsing the object is what reports damage.
void for_each_section(ByteView object, auto visit) {
  const auto elf = llvm::expectedToOptional(llvm::object::ELF64LEFile::create(as_text(object)));
  const auto sections = elf ? llvm::expectedToOptional(elf->sections()) : std::nullopt;
  if (!elf || !sections) return;
  for (const auto& section : *sections) {
    const auto name = llvm::expectedToOptional(elf->getSectionName(section));
    const std::uint64_t size = section.sh_type == SHT_NOBITS ? 0 : section.sh_size.value();
    if (name && fits(section.sh_offset, size, object.size()))
      visit(section, std::string_view(*name), object.subspan(section.sh_offset, size));
  }
}

}  // namespace

std::vector<LoadedSection> loaded_sections(ByteView object) {
  std::vector<LoadedSection> loaded;
  for_each_section(object, [&](const auto& section, std::string_view name, ByteView contents) {
    if ((section.sh_flags & SHF_ALLOC) == 0 || name == ".relro_padding") return;
    loaded.push_back({name, section.sh_addr, section.sh_size, contents,
                      !holds_code_or_data(section.sh_type) && section.sh_type != SHT_NOTE});
  });
  return loaded;
}

bool holds_code_or_data(std::uint32_t section_type) {
  return section_type == SHT_PROGBITS || section_type == SHT_NOBITS ||
         section_type == SHT_INIT_ARRAY || section_type == SHT_FINI_ARRAY;
}

bool has_debug_info(ByteView object) {
  bool found = false;
  for_each_section(object, [&](const auto&, std::string_view name, ByteView) {
    found = found || name == ".debug_line";
  });
  return found;
}

}  // namespace wavekiln
