#include "observe/call_site.h"

#include <execinfo.h>
#include <link.h>
#include <algorithm>

#include <filesystem>

#include "formats/object/line_table.h"
#include "observe/findings.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

// The program or a library.
struct LoadedFile {
  std::string_view path;  // Empty for the program.
  u64 base;

  bool operator==(const LoadedFile&) const = default;
};
using File = std::optional<LoadedFile>;

// dladdr would search all of the file's symbols too.
File file_holding(const void* address) {
  std::pair<u64, File> search{address_of(address), std::nullopt};
  const auto look_in = [](dl_phdr_info* file, std::size_t /*size*/, void* data) {
    auto& [wanted, found] = *static_cast<decltype(search)*>(data);
    for (const auto& segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
      if (segment.p_type == PT_LOAD && wanted - file->dlpi_addr - segment.p_vaddr < segment.p_memsz)
        found = {file->dlpi_name, file->dlpi_addr};
    }
    return found ? 1 : 0;
  };
  dl_iterate_phdr(look_in, &search);
  return search.second;
}

bool is_any_of(const File& file, std::initializer_list<std::string_view> stems) {
  if (!file) return false;
  std::string_view name = file->path;
  name.remove_prefix(name.rfind('/') + 1);
  return std::ranges::any_of(stems, [&](std::string_view stem) { return name.starts_with(stem); });
}

// One that stands between the user's program and our HSA library.
bool is_vendor_runtime(const File& file) {
  return is_any_of(file, {"libamdhip64", "libamdocl64", "libOpenCL", "libomptarget"});
}

struct DebugFile {
  explicit DebugFile(const std::string& path) : file(MappedFile::open(path)) {
    if (file) lines.emplace(file->bytes());
  }

  Result<MappedFile> file;
  std::optional<LineTable> lines;
};

SourceLocation source_of(const std::string& path, u64 address) {
  // Never destroyed, since leaks are described after static destructors have run.
  static auto& files = *new std::map<std::string, DebugFile>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const DebugFile& debug = files.try_emplace(path, path).first->second;
  return debug.lines ? debug.lines->at(address) : SourceLocation();
}

}  // namespace

CallSite CallSite::of_caller() {
  const File own = file_holding(reinterpret_cast<const void*>(&file_holding));
  CallSite site;
  // A program that has the emulator built in makes its calls itself.
  if (!own || own->path.empty()) return site;
  std::array<void*, 128> frames{};  // An unoptimised build has over 32 of its own.
  bool was_inside = false;
  for (const void* frame : std::span(frames).first(backtrace(frames.data(), frames.size()))) {
    const File file = file_holding(frame);
    const bool is_inside = file == own || is_vendor_runtime(file);
    if (was_inside && !is_inside) {
      // Python calls through this, and a place in it would help nobody.
      if (!is_any_of(file, {"libffi"})) site.return_address_ = frame;
      break;
    }
    was_inside = is_inside;
  }
  return site;
}

CallSite CallSite::of_fault(const void* instruction) {
  std::array<void*, 128> frames{};
  const auto end = frames.begin() + backtrace(frames.data(), frames.size());
  const auto outside =
      std::find_if(std::find(frames.begin(), end, instruction), end, [](const void* frame) {
        return !is_any_of(file_holding(frame), {"libc.so", "libstdc++", "libclang_rt"});
      });
  const void* frame = outside != end ? *outside : instruction;
  CallSite site;
  if (file_holding(frame) != file_holding(reinterpret_cast<const void*>(&file_holding)))
    site.return_address_ = static_cast<const char*>(frame) + (frame == instruction ? 1 : 0);
  return site;
}

std::string CallSite::to_string() const {
  const File file = file_holding(return_address_);
  if (!file) return "";
  const bool is_program = file->path.empty();
  const u64 call = address_of(return_address_) - 1 - file->base;
  const SourceLocation source = source_of(is_program ? "/proc/self/exe" : cat(file->path), call);
  if (source.line != 0) return observe::to_string(source);
  const std::filesystem::path path = is_program ? program_invocation_name : file->path;
  return cat(printable(path.filename().string()), '+', hex(call));
}

}  // namespace wavekiln::observe
