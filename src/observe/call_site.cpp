#include "observe/call_site.h"

#include <dlfcn.h>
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

const link_map* file_holding(const void* address) {
  dl_find_object found{};
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

bool is_any_of(const link_map* file, std::initializer_list<std::string_view> stems) {
  if (file == nullptr) return false;
  std::string_view name = file->l_name;
  name.remove_prefix(name.rfind('/') + 1);
  return std::ranges::any_of(stems, [&](std::string_view stem) { return name.starts_with(stem); });
}

// One that stands between the user's program and our HSA library.
bool is_vendor_runtime(const link_map* file) {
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
  const link_map* own = file_holding(reinterpret_cast<const void*>(&file_holding));
  CallSite site;
  // A program that has the emulator built in makes its calls itself.
  if (own == nullptr || *own->l_name == '\0') return site;
  std::array<void*, 128> frames{};  // An unoptimised build has over 32 of its own.
  bool was_inside = false;
  for (const void* frame : std::span(frames).first(backtrace(frames.data(), frames.size()))) {
    const bool is_inside = file_holding(frame) == own || is_vendor_runtime(file_holding(frame));
    if (was_inside && !is_inside) {
      site.return_address_ = frame;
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
  const link_map* file = return_address_ != nullptr ? file_holding(return_address_) : nullptr;
  if (file == nullptr) return "";
  const bool is_program = *file->l_name == '\0';
  const u64 call = address_of(return_address_) - 1 - file->l_addr;
  const SourceLocation source = source_of(is_program ? "/proc/self/exe" : file->l_name, call);
  if (source.line != 0) return observe::to_string(source);
  const std::filesystem::path path = is_program ? program_invocation_name : file->l_name;
  return cat(printable(path.filename().string()), '+', hex(call));
}

}  // namespace wavekiln::observe
