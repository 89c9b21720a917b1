#pragma once

#include <link.h>

#include <cstdint>
#include <string_view>

namespace wavekiln::swap {

// Makes a library's symbol table lead to `ours`, and gives the function that it led to, or 0 if it
// has none of that name. The loader shows an auditor only what is bound through a PLT, but all ways
// of binding go by this table. Call it before anything is bound to the library.
std::uintptr_t redirect_symbol(const link_map& library, std::string_view name, std::uintptr_t ours);

}  // namespace wavekiln::swap
