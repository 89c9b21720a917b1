#pragma once

#include <link.h>

#include <bit>
#include <cstdint>
#include <string_view>

namespace wavekiln::bare {

// Makes a library's symbol table lead to `ours`, and gives the function that it led to, or 0 if it
// has none of that name. The loader shows an auditor only what is bound through a PLT, but all ways
// of binding go by this table. Call it before anything is bound to the library.
std::uintptr_t redirect_symbol(const link_map& library, std::string_view name, std::uintptr_t ours);

// The same with types. `real` stays as it is if the library has no such function.
template <class Function>
void interpose(const link_map& library, std::string_view name, Function* ours, Function*& real) {
  const std::uintptr_t theirs = redirect_symbol(library, name, std::bit_cast<std::uintptr_t>(ours));
  if (theirs != 0) real = std::bit_cast<Function*>(theirs);
}

// 0 if the library has none of that name.
std::uintptr_t address_of_symbol(const link_map& library, std::string_view name);

}  // namespace wavekiln::bare
