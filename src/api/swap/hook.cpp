// `wavekiln run --replace` names this library in LD_AUDIT. It stands between the program and the
// calls that give HIP an image, and where the image is one in the table, it passes on the new one.
// So it works the same in front of the vendor's library and the drop-in.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <span>

#include "api/auditor/bare.h"
#include "api/auditor/interpose.h"
#include "api/swap/table.h"

namespace wavekiln::swap {
namespace {

using bare::call;
using bare::interpose;

std::span<char> map_pages(long size, int flags, long file) {
  const long address = call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, flags, file, 0);
  if (address < 0) return {};
  return {std::bit_cast<char*>(address), static_cast<std::size_t>(size)};
}

std::span<char> map_file(const char* path, bool is_shared) {
  const long file = call(SYS_open, path, (is_shared ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return {};
  const std::span<char> bytes =
      map_pages(call(SYS_lseek, file, 0, SEEK_END), is_shared ? MAP_SHARED : MAP_PRIVATE, file);
  call(SYS_close, file);
  return bytes;
}

// Better than running the old code.
void give_up(std::string_view reason) {
  bare::say({"wavekiln: cannot swap the new code in: ", reason});
  call(SYS_exit_group, 1);
}

std::span<char> table;

const Header& header() { return *reinterpret_cast<const Header*>(table.data()); }

std::span<Row> rows() {
  if (table.empty()) return {};
  return {reinterpret_cast<Row*>(&table[sizeof(Header)]), header().rows};
}

std::string_view bytes_of(Range range) { return {&table[range.offset], range.size}; }

// Empty if it has none. HIP is not told an image's size, but two that start alike are as long, so
// it is safe to read up to the first difference.
std::string_view replacement_for(const void* image, std::size_t most_bytes = SIZE_MAX) {
  for (Row& row : rows()) {
    const std::string_view old = bytes_of(row.old_image);
    if (image == nullptr || old.size() > most_bytes) continue;
    if (std::mismatch(old.begin(), old.end(), static_cast<const char*>(image)).first != old.end())
      continue;
    if (__atomic_exchange_n(&row.was_used, 1, __ATOMIC_RELAXED) == 0)
      bare::say({"wavekiln: swapped new code into ", bytes_of(row.name)});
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
  auto* copy =
      reinterpret_cast<Record*>(map_pages(sizeof(Record), MAP_PRIVATE | MAP_ANONYMOUS, -1).data());
  if (copy == nullptr) give_up("there is no memory");
  *copy = {record->magic_and_version, image, nullptr};
  return real_register(copy);
}

int load(void* module, const char* path) {
  const std::span<char> old = map_file(path, /*is_shared=*/false);
  const std::string_view image = replacement_for(old.data(), old.size());
  if (!old.empty()) call(SYS_munmap, old.data(), old.size());
  if (image.empty()) return real_load(module, path);

  const long file = call(SYS_memfd_create, "wavekiln", MFD_CLOEXEC);
  if (call(SYS_write, file, &image.front(), image.size()) != std::ssize(image))
    give_up("there is no room for it");
  bare::Text new_path;
  bare::name_descriptor(file, new_path);
  const int status = real_load(module, new_path.data());
  call(SYS_close, file);
  return status;
}

int load_data(void* module, const void* image) { return real_load_data(module, swapped(image)); }

int load_data_ex(void* module, const void* image, unsigned count, void* options, void** values) {
  return real_load_data_ex(module, swapped(image), count, options, values);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned version) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a zero follows it.
  table = map_file(bare::environment(variable).data(), /*is_shared=*/true);
  return std::min<unsigned>(version, LAV_CURRENT);
}

extern "C" [[gnu::visibility("default")]] unsigned la_objopen(link_map* object, Lmid_t /*space*/,
                                                              uintptr_t* /*cookie*/) {
  std::string_view name = object->l_name;
  name.remove_prefix(name.rfind('/') + 1);
  if (!name.starts_with("libamdhip64")) return 0;
  if (table.empty()) give_up("this process has outlived the program");
  interpose(*object, "__hipRegisterFatBinary", register_fat_binary, real_register);
  interpose(*object, "hipModuleLoad", load, real_load);
  interpose(*object, "hipModuleLoadData", load_data, real_load_data);
  interpose(*object, "hipModuleLoadDataEx", load_data_ex, real_load_data_ex);
  return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace wavekiln::swap
