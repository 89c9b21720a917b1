#include "edit/inspect/nvidia_file.h"

#include <algorithm>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln {

Result<NvidiaFile> NvidiaFile::open(const std::string& path, const Filter& filter) {
  const MappedFile mapped = TRY(MappedFile::open(path));
  const ByteView bytes = mapped.bytes();
  std::vector<nvidia::Code> all = TRY(nvidia::code_in(bytes, quote(path)));
  NvidiaFile file{path, "host-file"};
  if (all.empty()) return file;
  if (nvidia::is_image(bytes))
    file.kind = nvidia::is_fatbin(bytes) ? "fatbin" : all.front().format();

  std::set<std::string> targets;
  std::set<std::string> names;
  for (nvidia::Code& each : all) {
    const std::string& target = *targets.insert(each.target.to_string()).first;
    if (!filter.target.empty() && target != filter.target) continue;
    if (filter.bundle != -1 && std::cmp_not_equal(each.bundle, filter.bundle)) continue;
    for (const auto& kernel :
         file.kernels.emplace_back(TRY(nvidia::contents_of(each, quote(path))).kernels))
      names.insert(kernel.name);
    file.code.push_back(std::move(each));
  }
  if (file.code.empty()) {
    return Diagnostic{
        Status::no_code_for_device, "target-mismatch",
        cat(quote(path), " has no code for that target and bundle"),
        "use one of its targets: " + join(std::vector(targets.begin(), targets.end()))};
  }
  if (filter.kernels.empty()) return file;

  const std::vector<std::string> meant = TRY(kernels_meant_by(filter.kernels, names, path));
  for (std::size_t index = file.code.size(); index-- > 0;) {
    std::erase_if(file.kernels[index], [&](const auto& kernel) {
      return !std::ranges::binary_search(meant, kernel.name);
    });
    if (!file.kernels[index].empty()) continue;
    file.kernels.erase(file.kernels.begin() + index);
    file.code.erase(file.code.begin() + index);
  }
  return file;
}

Result<NvidiaFile> NvidiaFile::open_instead(const std::string& path, const Filter& filter,
                                            const Diagnostic& why_not_amd) {
  NvidiaFile file = TRY(open(path, filter));
  if (file.code.empty()) return why_not_amd;
  return file;
}

}  // namespace wavekiln
