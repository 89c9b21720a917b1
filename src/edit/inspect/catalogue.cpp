#include "edit/inspect/catalogue.h"

#include <algorithm>
#include <deque>
#include <future>

#include "diagnose/lookup.h"
#include "formats/object/names.h"
#include "support/host.h"
#include "support/progress.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

// The first of these to match anything decides.
std::vector<std::string> matches_of(const std::string& pattern,
                                    const std::set<std::string>& names) {
  if (names.contains(pattern)) return {pattern};
  std::vector<std::string> meant;
  std::ranges::copy_if(names, std::back_inserter(meant),
                       [&](const std::string& name) { return is_mangling_of(name, pattern); });
  if (!meant.empty()) return meant;
  std::ranges::copy_if(names, std::back_inserter(meant), [&](const std::string& name) {
    return name.find(pattern) != std::string::npos ||
           demangled(name).find(pattern) != std::string::npos;
  });
  return meant;
}

}  // namespace

Result<> for_each_object(const Image& image, const OpenImage& opened, const ObjectVisitor& visit) {
  for (std::size_t entry = 0; entry < opened.entries.size(); ++entry) {
    const auto& [label, contents] = opened.entries[entry];
    if (opened.is_bundle() && !is_amdgpu_elf(contents)) continue;
    const TargetId target = TRY(target_of_object(contents, image.name));
    TRY(visit({&image, &opened, entry, target,
               opened.is_bundle() ? cat("the ", target.to_string(), " code in ", image.name)
                                  : image.name}));
  }
  return {};
}

Result<> for_each_object(const DeviceFile& file, const ObjectVisitor& visit) {
  for (const Image& image : file.images())
    TRY(for_each_object(image, TRY(OpenImage::open(image)), visit));
  return {};
}

Result<Selection> Selection::make(const DeviceFile& file, const Filter& filter) {
  if (std::cmp_greater_equal(filter.bundle, file.images().size()) || filter.bundle < -1) {
    return Diagnostic{Status::not_found, "bundle-not-found",
                      cat(quote(file.path()), " has no bundle ", filter.bundle),
                      cat("use 0 to ", file.images().size() - 1)};
  }
  Selection selection(file);
  for (const Image& image : file.images()) {
    if (filter.bundle != -1 && std::cmp_not_equal(image.number, filter.bundle)) continue;
    TRY(for_each_object(image, TRY(OpenImage::open(image)), [&](const FoundObject& object) {
      selection.chosen_.push_back({image.number, object.entry, object.target});
      return Result<>();
    }));
  }
  if (selection.chosen_.empty()) {
    return Diagnostic{Status::invalid_image, "not-a-code-object",
                      cat("no entry of ", quote(file.path()), " is an AMD code object"),
                      "if it holds bitcode or SPIR-V, use what it is linked into"};
  }
  selection.note_targets();
  if (!filter.target.empty()) TRY(selection.keep_target(filter.target));
  if (!filter.kernels.empty()) TRY(selection.keep_kernels(filter.kernels));
  selection.note_targets();
  return selection;
}

void Selection::note_targets() {
  targets_.clear();
  for (const Row& row : chosen_) {
    if (std::ranges::count(targets_, row.target) == 0) targets_.push_back(row.target);
  }
}

Result<> Selection::keep_target(const std::string& name) {
  const auto keep = [&](auto is_meant) {
    if (std::ranges::none_of(targets_, is_meant)) return false;
    std::erase_if(chosen_, [&](const Row& row) { return !is_meant(row.target); });
    return true;
  };
  if (keep([&](const TargetId& held) { return held.to_string() == name; }) ||
      keep([&](const TargetId& held) { return held.processor->name == name; })) {
    return {};
  }
  const TargetId wanted = TRY(TargetId::parse(name));
  if (keep([&](const TargetId& held) { return combine(held, wanted).has_value(); }) ||
      keep([&](const TargetId& held) { return wanted.as_device().runs(held); })) {
    return {};
  }
  return Diagnostic{Status::no_code_for_device, "target-mismatch",
                    cat(quote(file_->path()), " has no code for ", wanted.to_string()),
                    cat("use one of its targets: ", join(names_of(targets_)))};
}

Result<> Selection::keep_kernels(std::span<const std::string> patterns) {
  std::set<std::string> names;
  auto row = chosen_.begin();
  TRY(for_each([&](const FoundObject& object) -> Result<> {
    for (KernelMetadata& kernel :
         TRY(CodeObjectSummary::read(object.bytes(), object.name, Arguments::skip)).kernels)
      names.insert(row->kernels.emplace_back(std::move(kernel.name)));
    ++row;
    return {};
  }));
  kernels_ = TRY(kernels_meant_by(patterns, names, file_->path()));
  std::erase_if(chosen_, [&](const Row& other) {
    return std::ranges::none_of(other.kernels, [&](const auto& name) { return has_kernel(name); });
  });
  return {};
}

bool Selection::has_kernel(const std::string& name) const {
  return kernels_.empty() || std::ranges::binary_search(kernels_, name);
}

std::vector<std::span<const Selection::Row>> Selection::rows_by_image() const {
  std::vector<std::span<const Row>> groups;
  for (auto row = chosen_.begin(); row != chosen_.end(); row += std::ssize(groups.back()))
    groups.emplace_back(row, std::ranges::upper_bound(chosen_, row->image, {}, &Row::image));
  return groups;
}

template <class Use>
auto Selection::with_objects(std::span<const Row> rows, const Use& use) const -> decltype(use({})) {
  const Image& image = file_->images()[rows.front().image];
  const OpenImage opened = TRY(OpenImage::open(image));
  std::vector<FoundObject> objects;
  TRY(for_each_object(image, opened, [&](const FoundObject& object) {
    if (std::ranges::count(rows, object.entry, &Row::entry) != 0) objects.push_back(object);
    return Result<>();
  }));
  return use(objects);
}

Result<> Selection::for_each(const ObjectVisitor& visit) const {
  Progress progress("code objects", chosen_.size());
  const auto visit_all = [&](std::span<const FoundObject> objects) -> Result<> {
    for (const FoundObject& object : objects) {
      TRY(visit(object));
      progress.advance();
    }
    return {};
  };
  for (const auto rows : rows_by_image()) TRY(with_objects(rows, visit_all));
  return {};
}

Result<> Selection::describe(const Describer& describer,
                             const std::function<void(std::string_view)>& take) const {
  const auto groups = rows_by_image();
  Progress progress("bundles", groups.size());
  // More than there are cores, since bundles differ much in size.
  const std::size_t most_running = std::min(4 * usable_cores(), 16U);
  std::deque<std::future<Result<std::string>>> running;
  for (auto next = groups.begin(); next != groups.end() || !running.empty(); running.pop_front()) {
    for (; next != groups.end() && running.size() < most_running; ++next)
      running.push_back(std::async([&, next] { return with_objects(*next, describer); }));
    take(TRY(running.front().get()));
    progress.advance();
  }
  return {};
}

Result<std::vector<std::string>> kernels_meant_by(std::span<const std::string> patterns,
                                                  const std::set<std::string>& names,
                                                  const std::string& path) {
  std::vector<std::string> kernels;
  for (const std::string& pattern : patterns) {
    const std::vector<std::string> meant = matches_of(pattern, names);
    if (meant.empty())
      return no_such_kernel(quote(path), pattern, std::vector(names.begin(), names.end()));
    kernels.insert(kernels.end(), meant.begin(), meant.end());
  }
  std::ranges::sort(kernels);
  return kernels;
}

}  // namespace wavekiln
