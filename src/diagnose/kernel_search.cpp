#include "diagnose/kernel_search.h"

#include <algorithm>

#include "diagnose/lookup.h"
#include "formats/object/names.h"
#include "support/text.h"

namespace wavekiln {

KernelSearch::KernelSearch(const DeviceFile& file, std::span<const std::string> names)
    : path_(file.path()), is_narrowed_(!names.empty()) {
  if (!is_narrowed_) return;
  for (const Image& image : file.images()) {
    survey(image);
    file.release(image);
  }
  for (const std::string& name : names) {
    const bool takes_cpp_name = !images_with_.contains(name) && !file.hosts().empty();
    bool is_found = false;
    for (const auto& [kernel, images] : images_with_) {
      if (takes_cpp_name ? !is_mangling_of(kernel, name) : kernel != name) continue;
      is_found = true;
      for (const std::size_t image : images) wanted_in_[image].insert(kernel);
    }
    if (!is_found) missing_.push_back(name);
  }
}

// What cannot be read is reported when its turn comes.
void KernelSearch::survey(const Image& image) {
  const Result<OpenImage> opened = OpenImage::open(image);
  if (!opened) return;
  for (const LabelledEntry& entry : opened->entries) {
    Result<CodeObjectSummary> summary =
        CodeObjectSummary::read(entry.contents, "", Arguments::skip);
    if (!summary) continue;
    for (KernelMetadata& kernel : summary->kernels)
      images_with_[std::move(kernel.name)].insert(image.number);
  }
}

bool KernelSearch::concerns(const Image& image) const {
  return !is_narrowed_ || !missing_.empty() || wanted_in_.contains(image.number);
}

KernelList KernelSearch::look_up(const Image& image, const CodeObject& object,
                                 Findings& findings) const {
  KernelList kernels;
  if (const auto wanted = wanted_in_.find(image.number); wanted != wanted_in_.end()) {
    for (const std::string& name : wanted->second) {
      const auto kernel = look_up_kernel(object, name);
      kernel ? kernels.push_back(kernel.value()) : findings.push_back({kernel.error(), name});
    }
  }
  for (const std::string& name : missing_) {
    const auto kernel = look_up_kernel(object, name);
    // What this object has under that name says more than a list of all the file's kernels.
    if (!kernel &&
        (kernel.error().rule != "kernel-not-found" || object.find_symbol(name) != nullptr))
      findings.push_back({kernel.error(), name});
  }
  return kernels;
}

void KernelSearch::add_not_found(Findings& findings) const {
  std::vector<std::string> known;
  for (const auto& [kernel, images] : images_with_) known.push_back(kernel);
  for (const std::string& name : missing_) {
    if (std::ranges::count(findings, name, &Finding::kernel) == 0)
      findings.push_back({no_such_kernel(quote(path_), name, known), name});
  }
}

}  // namespace wavekiln
