#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace wavekiln {

// Those of HIP, of clang and of the C++ library.
inline bool is_toolchain_header(std::string_view path) {
  constexpr std::array folders{"/include/hip/", "/lib/clang/", "/include/c++/"};
  return path.ends_with("/older_hip.h") || std::ranges::any_of(folders, [&](const char* folder) {
           return path.find(folder) != std::string_view::npos;
         });
}

}  // namespace wavekiln
