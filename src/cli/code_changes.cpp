#include "cli/code_changes.h"

#include <algorithm>

#include "cli/command.h"
#include "cli/edited_targets.h"
#include "edit/patch/comparison.h"
#include "formats/object/names.h"
#include "runtime/backends/registry.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

Diagnostic nothing_to_compare(std::string message, std::string fix) {
  return {Status::kernel_fault, "nothing-to-compare", std::move(message), std::move(fix)};
}

}  // namespace

Result<CodeChanges> CodeChanges::between(const std::string& first, const std::string& second) {
  CodeChanges changes;
  const std::array files{DeviceFile::open(first), DeviceFile::open(second)};
  if (!files[0] || !files[1]) return changes;
  const std::vector<TargetId> old = TRY(Selection::make(files[0].value(), {})).targets();
  changes.held_ = TRY(Selection::make(files[1].value(), {})).targets();
  TRY(compare_files(files[0].value(), files[1].value(), {}, [&](const Difference& difference) {
    const TargetId& target = difference.target;
    if (std::ranges::count(old, target) == 0 || std::ranges::count(changes.held_, target) == 0) {
      changes.is_only_in_kernels_ = false;
      return;
    }
    if (std::ranges::count(changes.changed_, target) == 0) changes.changed_.push_back(target);
    if (difference.kernel.empty()) changes.is_only_in_kernels_ = false;
    if (!difference.kernel.empty()) changes.kernels_.insert(difference.kernel);
  }));
  return changes;
}

Result<Words> CodeChanges::emulators() const {
  Words ids;
  for (const TargetId& target : changed_) {
    const std::optional<TargetId> device = emulator_that_takes(target, held_);
    if (!device) {
      return nothing_to_compare(
          cat("the code for ", target.to_string(), " differs, and no emulator would run it"),
          "choose another of its targets with --device");
    }
    ids.push_back("emu:" + device->to_string());
  }
  return ids.empty() ? Words{""} : ids;
}

Result<> CodeChanges::check_is_seen_by(const std::string& device) const {
  const TargetId own = TRY(TargetId::parse(TRY(describe_device(device)).target));
  const auto is_taken = [&](const TargetId& entry) { return takes_entry(own, entry, held_); };
  if (std::ranges::none_of(held_, is_taken) || changed_.empty() ||
      std::ranges::any_of(changed_, is_taken))
    return {};
  return nothing_to_compare(cat("the code differs only for ", join(names_of(changed_)), ", which ",
                                device, " does not run"),
                            "leave out --device");
}

Result<> CodeChanges::check_was_run(const std::set<std::string>& kernels) const {
  Words idle;
  for (const std::string& kernel : kernels_) {
    if (!kernels.contains(kernel)) idle.push_back(quote(demangled(kernel)));
  }
  if (idle.empty()) return {};
  const std::string which =
      idle.size() == 1 ? idle.front() : cat(idle.front(), " and ", idle.size() - 1, " more");
  if (idle.size() == kernels_.size() && is_only_in_kernels_) {
    return nothing_to_compare(cat("the files differ only in kernels that never ran: ", which),
                              "give arguments after -- that make the program launch them");
  }
  report(cat("wavekiln: these kernels differ too, but never ran: ", which));
  return {};
}

}  // namespace wavekiln::cli
