#include "cli/profile_output.h"

#include <llvm/ADT/StringMap.h>

#include "observe/profile/comparison.h"
#include "observe/profile/page.h"
#include "observe/profile/pictures.h"
#include "observe/profile/text.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

namespace json = llvm::json;

// What was counted is exact, so it stays where the model has an estimate of the same thing.
void add_missing(json::Object& counted, json::Object& predicted) {
  for (auto& [key, value] : predicted) counted.try_emplace(key, std::move(value));
}

void merge(json::Object& counted, json::Object& predicted) {
  llvm::StringMap<json::Object*> by_text;
  for (json::Value& item : *predicted.getArray("instructions"))
    by_text[item.getAsObject()->getString("instruction").value_or("")] = item.getAsObject();
  for (json::Value& item : *counted.getArray("instructions")) {
    json::Object& instruction = *item.getAsObject();
    if (json::Object* same = by_text.lookup(instruction.getString("instruction").value_or("")))
      add_missing(instruction, *same);
    instruction.try_emplace("stall_cycles", 0);
  }
  add_missing(counted, predicted);
}

void add_to_report(const profile::KernelProfile& kernel, json::Array& kernels) {
  json::Object predicted = kernel.to_json();
  for (json::Value& item : kernels) {
    json::Object& counted = *item.getAsObject();
    if (counted.get("cycles") == nullptr && counted["kernel"] == predicted["kernel"])
      return merge(counted, predicted);
  }
  kernels.push_back(std::move(predicted));
}

}  // namespace

Result<> give_profiles(const ObserveFlags& flags, const std::string& folder,
                       const std::string& subject, json::Array& kernels) {
  const std::vector<profile::KernelProfile> profiles = TRY(profile::read_profiles(folder));
  for (const profile::KernelProfile& kernel : profiles) {
    if (!flags.json) report(profile::profile_text(kernel));
    add_to_report(kernel, kernels);
  }
  if (flags.wants_page())
    TRY(write_file(flags.report_file, as_bytes(profile::profile_page(profiles, subject))));
  if (!flags.timeline_file.empty())
    TRY(write_file(flags.timeline_file, as_bytes(profile::trace_events(profiles))));
  return {};
}

Result<> SpeedComparison::add(const std::array<RecordedRun, 2>& runs) {
  std::array<profile::ProfiledRun, 2> profiled;
  for (const unsigned side : {0, 1}) {
    profiled[side] = {runs[side].name, TRY(profile::read_profiles(runs[side].folder))};
    if (!profiled[side].kernels.empty()) continue;
    text +=
        cat("there is no time to compare, since ", quote(runs[side].name), " finished no launch\n");
    return {};
  }
  text += profile::comparison_text(profiled) + '\n';
  verdicts.push_back(profile::comparison_as_json(profiled));
  return {};
}

}  // namespace wavekiln::cli
