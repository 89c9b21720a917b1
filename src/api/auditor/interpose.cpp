#include "api/auditor/interpose.h"

#include <sys/mman.h>

#include <bit>
#include <utility>

#include "api/auditor/bare.h"

namespace wavekiln::bare {
namespace {

// The loader has added the library's base to the address, unless the section is read-only.
template <class T>
T* table_of(const link_map& library, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    const Elf64_Addr address = entry->d_un.d_ptr;
    if (entry->d_tag == tag)
      return std::bit_cast<T*>(address < library.l_addr ? address + library.l_addr : address);
  }
  return nullptr;
}

struct GnuHashHeader {
  std::uint32_t buckets;
  std::uint32_t first_symbol;
  std::uint32_t filter_words;
  std::uint32_t filter_shift;
};

Elf64_Sym* find_symbol(const link_map& library, std::string_view name) {
  const auto* header = table_of<const GnuHashHeader>(library, DT_GNU_HASH);
  if (header == nullptr) return nullptr;
  auto* symbols = table_of<Elf64_Sym>(library, DT_SYMTAB);
  const auto* names = table_of<const char>(library, DT_STRTAB);
  const auto* buckets =
      reinterpret_cast<const std::uint32_t*>(header + 1) + std::size_t{2} * header->filter_words;
  const std::uint32_t* chains = buckets + header->buckets;

  std::uint32_t hash = 5381;
  for (const unsigned char c : name) hash = hash * 33 + c;
  for (std::uint32_t index = buckets[hash % header->buckets]; index != 0; ++index) {
    if (name == names + symbols[index].st_name) return &symbols[index];
    if ((chains[index - header->first_symbol] & 1) != 0) break;
  }
  return nullptr;
}

}  // namespace

std::uintptr_t address_of_symbol(const link_map& library, std::string_view name) {
  const Elf64_Sym* symbol = find_symbol(library, name);
  return symbol != nullptr ? library.l_addr + symbol->st_value : 0;
}

std::uintptr_t redirect_symbol(const link_map& library, std::string_view name,
                               std::uintptr_t ours) {
  Elf64_Sym* symbol = find_symbol(library, name);
  if (symbol == nullptr) return 0;
  constexpr std::uintptr_t page_bytes = 4096;
  const std::uintptr_t page = std::bit_cast<std::uintptr_t>(&symbol->st_value) & -page_bytes;
  if (bare::call(SYS_mprotect, page, page_bytes, PROT_READ | PROT_WRITE) != 0) return 0;
  const std::uintptr_t old = std::exchange(symbol->st_value, ours - library.l_addr);
  // Some linkers put code in the same page.
  bare::call(SYS_mprotect, page, page_bytes, PROT_READ | PROT_EXEC);
  return library.l_addr + old;
}

}  // namespace wavekiln::bare
