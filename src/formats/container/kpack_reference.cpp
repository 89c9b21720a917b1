#include "formats/container/kpack_reference.h"

#include <algorithm>

#include "formats/object/message_pack.h"
#include "support/damage.h"
#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view target_mark = "@GFXARCH@";

// Those that exist. The placeholder may be in a folder's name too.
std::vector<fs::path> expand(const std::string& pattern) {
  std::error_code ignored;
  const std::size_t at = pattern.find(target_mark);
  if (at == std::string::npos)
    return fs::is_regular_file(pattern, ignored) ? std::vector<fs::path>{pattern}
                                                 : std::vector<fs::path>();
  const std::size_t start = pattern.rfind('/', at) + 1;
  const std::size_t end = std::min(pattern.find('/', at), pattern.size());
  const std::string before = pattern.substr(start, at - start);
  const std::string after = pattern.substr(at + target_mark.size(), end - at - target_mark.size());
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(pattern.substr(0, start), ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(before + "gfx") || !name.ends_with(after) ||
        name.find(target_mark) != std::string::npos)
      continue;
    std::ranges::copy(expand(entry.path().string() + pattern.substr(end)),
                      std::back_inserter(paths));
  }
  std::ranges::sort(paths);
  return paths;
}

// The two variables are those of AMD's loader.
std::vector<std::string> places_for(const KpackReference& reference, const fs::path& holder) {
  const std::string only = environment("ROCM_KPACK_PATH");
  const std::string first = only.empty() ? environment("ROCM_KPACK_PATH_PREFIX") : only;
  std::vector<std::string> places;
  for (const std::string_view path : split(first, ':')) {
    if (!path.empty()) places.emplace_back(path);
  }
  std::error_code ignored;
  const fs::path folder =
      fs::weakly_canonical(fs::absolute(holder, ignored), ignored).parent_path();
  for (const std::string& path : reference.search_paths) {
    if (only.empty()) places.push_back((folder / path).lexically_normal());
  }
  return places;
}

bool may_run(const Kpack::Entry& entry, const Processor* processor) {
  const std::string name = entry.target.substr(0, entry.target.find(':'));
  return processor == nullptr || name == processor->name || name == processor->generic;
}

}  // namespace

Result<KpackReference> KpackReference::read(ByteView map, std::uint32_t number,
                                            std::string_view holder_name) {
  KpackReference reference{.number = number};
  MessagePack cursor(map);
  cursor.map([&](std::string_view key) {
    if (key == "kernel_name") {
      reference.key = cursor.text();
    } else if (key == "kpack_search_paths") {
      cursor.array_into(reference.search_paths, [&](std::string& path) { path = cursor.text(); });
    } else {
      cursor.skip();
    }
  });
  if (cursor.is_sound() && !reference.key.empty()) return reference;
  return damaged_file(
      cat(holder_name, " keeps its device code in a kpack archive, but does not say in which"));
}

Result<const Kpack*> KpackFinder::open(const fs::path& path) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = archives_.find(path); known != archives_.end()) return &known->second;
  return &archives_
              .emplace(path, TRY(Kpack::read(TRY(MappedFile::open(path)), quote(path.string()))))
              .first->second;
}

Result<Bytes> KpackFinder::bundle(const KpackReference& reference, const fs::path& holder,
                                  const Processor* processor) {
  const std::string key = cat(reference.key, '#', reference.number);
  std::vector<KpackObject> objects;
  std::string tried;
  for (const std::string& place : places_for(reference, holder)) {
    tried += cat("looked in ", printable(place), '\n');
    for (const fs::path& path : expand(place)) {
      const Kpack* archive = TRY(open(path));
      auto found = archive->table().find(key);
      // The format's description has a library with one bundle under its bare name.
      if (found == archive->table().end() && reference.number == 0)
        found = archive->table().find(reference.key);
      if (found == archive->table().end()) continue;
      for (const Kpack::Entry& entry : found->second) {
        if (may_run(entry, processor)) objects.push_back({archive, &entry});
      }
    }
  }
  if (!objects.empty()) return bundle_of(objects);
  return Diagnostic{
      Status::no_code_for_device, processor != nullptr ? "target-mismatch" : "not-a-code-object",
      cat(quote(holder.string()), " keeps its device code in kpack archives, and none has ",
          quote(key), processor != nullptr ? cat(" for ", processor->name) : ""),
      "install the package with the device's code, or name its archive in ROCM_KPACK_PATH", tried};
}

}  // namespace wavekiln
