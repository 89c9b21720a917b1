#include "support/host.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace wavekiln {
namespace {

std::filesystem::path find_install_root() {
  Dl_info info{};
  link_map* module = nullptr;
  dladdr1(reinterpret_cast<void*>(&find_install_root), &info, reinterpret_cast<void**>(&module),
          RTLD_DL_LINKMAP);
  const bool in_library = module != nullptr && module->l_name[0] != '\0';
  std::error_code ignored;
  const auto file =
      std::filesystem::canonical(in_library ? module->l_name : "/proc/self/exe", ignored);
  const auto folder = file.parent_path();
  // The drop-in libraries are in lib/wavekiln.
  return (in_library && folder.filename() == "wavekiln" ? folder.parent_path() : folder)
      .parent_path();
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string installed_path(std::string_view relative) {
  static const auto& root = *new std::filesystem::path(find_install_root());
  return root / relative;
}

std::string file_mapped_at(const void* address) {
  Dl_info info{};
  link_map* map = nullptr;
  const bool is_known =
      dladdr1(address, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) != 0;
  std::error_code ignored;
  return std::filesystem::canonical(
      is_known && *map->l_name != '\0' ? map->l_name : "/proc/self/exe", ignored);
}

unsigned usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<unsigned>(sysconf(_SC_NPROCESSORS_ONLN));
}

std::uint64_t physical_memory_bytes() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

unsigned fork_depth() {
  static unsigned depth = 0;
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth;
}

}  // namespace wavekiln
