// `wavekiln run --replace` names this library in LD_AUDIT. It stands between the program and the
// calls that give HIP an image, and where the image is one in the table, it passes on the new one.
// So it works the same in front of the vendor's library and the drop-in.
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

#include "shims/swap/table.h"

namespace wavekiln::swap {
namespace {

std::span<char> map_file(const char* path, bool is_shared) {
  const int file = path != nullptr ? open(path, (is_shared ? O_RDWR : O_RDONLY) | O_CLOEXEC) : -1;
  if (file < 0) return {};
  struct stat status{};
  fstat(file, &status);
  void* bytes = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE,
                     is_shared ? MAP_SHARED : MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) return {};
  return {static_cast<char*>(bytes), static_cast<std::size_t>(status.st_size)};
}

std::span<char> table;

const Header& header() { return *reinterpret_cast<const Header*>(table.data()); }

std::span<Row> rows() {
  if (table.empty()) return {};
  return {reinterpret_cast<Row*>(&table[sizeof(Header)]), header().rows};
}

std::string_view bytes_of(Range range) { return {&table[range.offset], range.size}; }

void say(const char* before, const Row& row, const char* after) {
  const std::string_view name = bytes_of(row.name);
  std::fprintf(stderr, "wavekiln: %s%.*s%s\n", before, static_cast<int>(name.size()), &name.front(),
               after);
}

// Empty if it has none. HIP is not told an image's size, but two that start alike are as long, so
// it is safe to read up to the first difference.
std::string_view replacement_for(const void* image, std::size_t most_bytes = SIZE_MAX) {
  for (Row& row : rows()) {
    const std::string_view old = bytes_of(row.old_image);
    if (image == nullptr || old.size() > most_bytes) continue;
    if (std::mismatch(old.begin(), old.end(), static_cast<const char*>(image)).first != old.end())
      continue;
    if (__atomic_exchange_n(&row.was_used, 1, __ATOMIC_RELAXED) == 0)
      say("swapped new code into ", row, "");
    return bytes_of(row.new_image);
  }
  return {};
}

const void* swapped(const void* image) {
  const std::string_view replacement = replacement_for(image);
  return replacement.empty() ? image : &replacement.front();
}

struct Record {
  std::uint64_t magic_and_version;
  const void* image;
  const void* unused;
};

void* (*real_register)(const Record*);
int (*real_load)(void*, const char*);
int (*real_load_data)(void*, const void*);
int (*real_load_data_ex)(void*, const void*, unsigned, void*, void**);

void* register_fat_binary(const Record* record) {
  const void* image = swapped(record->image);
  if (image == record->image) return real_register(record);
  // HIP may keep it for as long as the process lives.
  auto* copy = static_cast<Record*>(std::malloc(sizeof(Record)));
  if (copy == nullptr) std::abort();
  *copy = {record->magic_and_version, image, nullptr};
  return real_register(copy);
}

int load(void* module, const char* path) {
  const std::span<char> old = map_file(path, /*is_shared=*/false);
  const std::string_view image = replacement_for(old.data(), old.size());
  if (!old.empty()) munmap(old.data(), old.size());
  if (image.empty()) return real_load(module, path);

  const int file = memfd_create("wavekiln", MFD_CLOEXEC);
  const bool is_whole = write(file, &image.front(), image.size()) == std::ssize(image);
  std::array<char, 32> new_path{};
  // With no path, HIP fails, which is better than running the old code.
  if (is_whole) std::snprintf(new_path.data(), new_path.size(), "/proc/self/fd/%d", file);
  const int status = real_load(module, new_path.data());
  close(file);
  return status;
}

int load_data(void* module, const void* image) { return real_load_data(module, swapped(image)); }

int load_data_ex(void* module, const void* image, unsigned count, void* options, void** values) {
  return real_load_data_ex(module, swapped(image), count, options, values);
}

template <class Function>
uintptr_t interpose(Function* ours, Function*& real, uintptr_t address) {
  // dlsym's answer is shown to auditors too, and may be ours already.
  if (address != reinterpret_cast<uintptr_t>(ours)) real = std::bit_cast<Function*>(address);
  return reinterpret_cast<uintptr_t>(ours);
}

[[gnu::destructor]] void report_unused() {
  for (const Row& row : rows()) {
    if (row.was_used == 0 && header().first_process == static_cast<std::uint64_t>(getpid()))
      say("warning: the program was not seen to load ", row, ", so its new code did not run");
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned version) {
  table = map_file(std::getenv(variable), /*is_shared=*/true);
  if (table.empty())
    std::fputs("wavekiln: warning: this process outlived the program, and gets the old code\n",
               stderr);
  return std::min<unsigned>(version, LAV_CURRENT);
}

extern "C" [[gnu::visibility("default")]] unsigned la_objopen(link_map* object, Lmid_t /*space*/,
                                                              uintptr_t* /*cookie*/) {
  const bool is_hip =
      std::string_view(object->l_name).find("libamdhip64") != std::string_view::npos;
  return is_hip ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

extern "C" [[gnu::visibility("default")]] uintptr_t la_symbind64(
    Elf64_Sym* symbol, unsigned /*index*/, uintptr_t* /*from*/, uintptr_t* /*to*/,
    unsigned* /*flags*/, const char* symbol_name) {
  const std::string_view name = symbol_name;
  const uintptr_t address = symbol->st_value;
  if (name == "__hipRegisterFatBinary")
    return interpose(register_fat_binary, real_register, address);
  if (name == "hipModuleLoad") return interpose(load, real_load, address);
  if (name == "hipModuleLoadData") return interpose(load_data, real_load_data, address);
  if (name == "hipModuleLoadDataEx") return interpose(load_data_ex, real_load_data_ex, address);
  return address;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace wavekiln::swap
