// `wavekiln run` names this library in LD_AUDIT. The dynamic loader then shows it every library
// that it is about to look for, and it answers those that are HIP with the drop-in of the same
// release.
//
// That covers DT_NEEDED, an RPATH, and dlopen of a name or a full path, in the program and in its
// children. Preloading could not: it has to know beforehand which release a program wants.
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

using Path = std::array<char, PATH_MAX>;

// Gives what follows "libamdhip64.so" or "libhiprtc.so" in the file's name, or null.
const char* version_suffix(const char* path) {
  std::string_view name = path;
  name.remove_prefix(name.rfind('/') + 1);
  for (const std::string_view stem : {"libamdhip64.so", "libhiprtc.so"}) {
    if (name.starts_with(stem)) return name.end() - (name.size() - stem.size());
  }
  return nullptr;
}

// Zero if the name does not say.
int release_named_by(const char* path) {
  const char* suffix = version_suffix(path);
  return suffix != nullptr && *suffix == '.'
             ? static_cast<int>(std::strtol(suffix + 1, nullptr, 10))
             : 0;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned version) {
  return std::min<unsigned>(version, LAV_CURRENT);
}

// The loader holds its lock while it calls this.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] char* la_objsearch(const char* name,
                                                             uintptr_t* /*cookie*/,
                                                             unsigned stage) {
  static Path path;
  static int loaded_release = 0;
  if (stage != LA_SER_ORIG || version_suffix(name) == nullptr) return const_cast<char*>(name);

  int release = release_named_by(name);
  if (release == 0) release = loaded_release;
  if (release == 0 && realpath(name, path.data()) != nullptr)
    release = release_named_by(path.data());
  // This one has every function of the other.
  if (release == 0) release = 6;
  if (release != 5 && release != 6) {
    std::fprintf(stderr, "wavekiln: the emulator has HIP 5 and 6, and cannot stand in for %s\n",
                 name);
    return nullptr;
  }
  loaded_release = release;

  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&la_version), &self);
  const auto folder_size = static_cast<int>(std::string_view(self.dli_fname).rfind('/'));
  std::snprintf(path.data(), path.size(), "%.*s/libamdhip64.so.%d", folder_size, self.dli_fname,
                release);
  return path.data();
}
