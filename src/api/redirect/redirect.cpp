// `wavekiln run` names this library in LD_AUDIT. The dynamic loader then shows it every library
// that it is about to look for. It answers those that need AMD's driver with our own, and those
// that are HIP with the drop-in of the same release.
//
// That covers DT_NEEDED, an RPATH, and dlopen of a name or a full path, in the program and in its
// children. Preloading could not: it has to know beforehand which release a program wants.
#include <fcntl.h>
#include <link.h>

#include <algorithm>

#include "api/auditor/bare.h"
#include "api/redirect/hooks.h"

namespace {

using namespace wavekiln;

constexpr std::string_view hsa = "libhsa-runtime64.so";
constexpr std::pair<std::string_view, std::string_view> driver_libraries[] = {
    {hsa, "/driver/libhsa-runtime64.so.1"},
    {"librocm_smi64.so", "/driver/libsmi.so"},
    {"libamd_smi.so", "/driver/libsmi.so"},
};

std::string_view file_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

// Gives what follows "libamdhip64.so" or "libhiprtc.so" in the file's name, or null.
const char* version_suffix(const char* path) {
  const std::string_view name = file_name(path);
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
bare::Text driver_files;
bool keeps_vendor_hip = false;

}  // namespace

extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned version) {
  folder = {own_folder()};
  driver_files = {bare::environment("WAVEKILN_DRIVER_FILES")};
  keeps_vendor_hip = bare::environment("WAVEKILN_HIP") == "vendor";
  return std::min<unsigned>(version, LAV_CURRENT);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] unsigned la_objopen(link_map* object, Lmid_t /*space*/,
                                                              uintptr_t* /*cookie*/) {
  const std::string_view name = file_name(object->l_name);
  if (name == "libc.so.6" && *driver_files.data() != '\0')
    redirect_driver_paths(*object, driver_files.data());
  if (name.starts_with(hsa)) tell_of_hip_calls(*object);
  if (keeps_vendor_hip && name.starts_with("libamdhip64.so"))
    watch_vendor_hip(*object, release_behind(object->l_name));
  return 0;
}

// The loader holds its lock while it calls this.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] char* la_objsearch(const char* name,
                                                             uintptr_t* /*cookie*/,
                                                             unsigned stage) {
  static bare::Text path;
  static int loaded_release = 0;
  if (stage != LA_SER_ORIG) return const_cast<char*>(name);
  for (const auto& [stem, ours] : driver_libraries) {
    if (file_name(name).starts_with(stem)) return (path = {folder.data(), ours}).data();
  }
  if (keeps_vendor_hip || version_suffix(name) == nullptr) return const_cast<char*>(name);

  int release = release_named_by(name);
  if (release == 0) release = loaded_release;
  if (release == 0) release = release_behind(name);
  if (release == 0) release = 6;
  if (release < 5 || release > 7) {
    bare::say({"wavekiln: the emulator has HIP 5, 6 and 7, and cannot stand in for ", name,
               "; try --hip vendor"});
    return nullptr;
  }
  loaded_release = release;
  const char digit = static_cast<char>('0' + release);
  path = {folder.data(), "/libamdhip64.so.", {&digit, 1}};
  return path.data();
}
