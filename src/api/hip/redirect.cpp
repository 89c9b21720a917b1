// `wavekiln run` names this library in LD_AUDIT. The dynamic loader then shows it every library
// that it is about to look for, and it answers those that are HIP with the drop-in of the same
// release.
//
// That covers DT_NEEDED, an RPATH, and dlopen of a name or a full path, in the program and in its
// children. Preloading could not: it has to know beforehand which release a program wants.
#include <fcntl.h>
#include <link.h>

#include <algorithm>

#include "api/auditor/bare.h"

namespace {

using namespace wavekiln;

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
  if (suffix == nullptr || *suffix != '.') return 0;
  int release = 0;
  for (++suffix; *suffix >= '0' && *suffix <= '9' && release < 100; ++suffix)
    release = 10 * release + *suffix - '0';
  return release;
}

// The same for the file that the path's links lead to.
int release_behind(const char* path) {
  const long file = bare::call(SYS_open, path, O_PATH | O_CLOEXEC);
  if (file < 0) return 0;
  bare::Text link;
  bare::Text real;
  bare::name_descriptor(file, link);
  bare::call(SYS_readlink, link.data(), real.data(), PATH_MAX - 1);
  bare::call(SYS_close, file);
  return release_named_by(real.data());
}

std::string_view own_folder() {
  constexpr std::string_view own_name = "/redirect.so";
  std::string_view list = bare::environment("LD_AUDIT");
  while (!list.empty() && !list.ends_with(own_name)) list.remove_suffix(1);
  list.remove_prefix(list.rfind(':') + 1);
  list.remove_suffix(std::min(own_name.size(), list.size()));
  return list;
}

// Read at the start, since a program may write over its environment.
bare::Text folder;

}  // namespace

extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned version) {
  folder = {own_folder()};
  return std::min<unsigned>(version, LAV_CURRENT);
}

// The loader holds its lock while it calls this.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] char* la_objsearch(const char* name,
                                                             uintptr_t* /*cookie*/,
                                                             unsigned stage) {
  static bare::Text path;
  static int loaded_release = 0;
  if (stage != LA_SER_ORIG || version_suffix(name) == nullptr) return const_cast<char*>(name);

  int release = release_named_by(name);
  if (release == 0) release = loaded_release;
  if (release == 0) release = release_behind(name);
  // This one has every function of the other.
  if (release == 0) release = 6;
  if (release != 5 && release != 6) {
    bare::say({"wavekiln: the emulator has HIP 5 and 6, and cannot stand in for ", name});
    return nullptr;
  }
  loaded_release = release;
  path = {folder.data(), release == 5 ? "/libamdhip64.so.5" : "/libamdhip64.so.6"};
  return path.data();
}
