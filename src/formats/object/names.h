// C++ kernels are stored under mangled names, and people know them by others.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavekiln {

// The name itself if it is not mangled, or is past the limits of docs/installing.md.
std::string demangled(std::string_view symbol);

// "saxpy" for "_ZN2ns5saxpyEfPf", and the name itself if it is not a mangled function's.
std::string base_name(const std::string& symbol);

// "(float, float*)" for the same, and empty if it is not a mangled function's.
std::string parameter_list(const std::string& symbol);

// The symbol, and then the names that people know it by.
std::vector<std::string> all_names_of(const std::string& symbol);

// "_ZN2ns5saxpyEfPf" is a mangling of "ns::saxpy(float, float*)", "ns::saxpy" and "saxpy".
bool is_mangling_of(const std::string& symbol, std::string_view name);

}  // namespace wavekiln
