// Tools such as rocminfo and offload-arch look for the driver's files before they open any library.
#include <tuple>

#include "api/auditor/bare.h"
#include "api/auditor/interpose.h"
#include "api/redirect/hooks.h"

namespace wavekiln {
namespace {

constexpr std::pair<std::string_view, std::string_view> places[] = {
    {"/dev/kfd", "/device"},           {"/proc/modules", "/modules"},
    {"/sys/class/kfd/kfd", "/kfd"},    {"/sys/devices/virtual/kfd/kfd", "/kfd"},
    {"/sys/module/amdgpu", "/module"},
};

struct Function {
  std::string_view name;
  unsigned path_argument;
};

constexpr std::array functions{
    Function{"open", 0},    Function{"open64", 0},  Function{"__open_2", 0},
    Function{"openat", 1},  Function{"fopen", 0},   Function{"fopen64", 0},
    Function{"opendir", 0}, Function{"access", 0},  Function{"stat", 0},
    Function{"stat64", 0},  Function{"lstat", 0},   Function{"lstat64", 0},
    Function{"__xstat", 1}, Function{"statx", 1},   Function{"openat64", 1},
    Function{"fstatat", 1}, Function{"scandir", 0}, Function{"__xstat64", 1},
};

using Arguments = std::array<const char*, 5>;
using Call = long (*)(const char*, const char*, const char*, const char*, const char*);

bare::Text stand_in;
std::array<Call, functions.size()> real;

// Apart, so that other paths need no room on the stack.
[[gnu::noinline]] long call_with_path(std::size_t index, Arguments arguments,
                                      std::string_view place, std::string_view rest) {
  bare::Text path;
  path = {stand_in.data(), place, rest};
  arguments[functions[index].path_argument] = path.data();
  return std::apply(real[index], arguments);
}

template <std::size_t Index>
long wrapper(const char* a, const char* b, const char* c, const char* d, const char* e) {
  const Arguments arguments{a, b, c, d, e};
  const char* given = arguments[functions[Index].path_argument];
  std::string_view path = given != nullptr ? given : "";
  for (const auto& [start, place] : places) {
    if (!path.starts_with(start)) continue;
    path.remove_prefix(start.size());
    return call_with_path(Index, arguments, place, path);
  }
  [[clang::musttail]] return real[Index](a, b, c, d, e);
}

}  // namespace

void redirect_driver_paths(const link_map& c_library, std::string_view folder) {
  // A second copy of the C library, from dlmopen, is left alone.
  if (*stand_in.data() != '\0') return;
  stand_in = {folder};
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (bare::interpose(c_library, functions[Index].name, wrapper<Index>, real[Index]), ...);
  }(std::make_index_sequence<functions.size()>());
}

}  // namespace wavekiln
