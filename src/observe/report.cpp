#include "observe/report.h"

#include <llvm/Support/JSON.h>

#include "observe/profile/text.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

namespace json = llvm::json;

constexpr std::array category_names{"vector",        "matrix", "scalar", "memory",
                                    "scalar_memory", "lds",    "branch", "other"};

void add_if_known(json::Object& to, llvm::StringRef key, const std::string& value) {
  if (!value.empty()) to[key] = as_utf8(value);
}

void add(json::Object& to, const SourceLocation& location) {
  if (location.line == 0) return;
  to["file"] = as_utf8(location.file);
  to["line"] = location.line;
}

void add(json::Object& to, const Witness& witness) {
  to["kernel"] = as_utf8(witness.kernel);
  to["instruction"] = as_utf8(witness.instruction);
  to["workgroup"] = json::Array(witness.workgroup);
  to["wave"] = witness.wave;
  if (witness.lane) to["lane"] = *witness.lane;
  add(to, witness.location);
}

json::Object to_json(const AllocationFacts& facts) {
  json::Object object{{"number", facts.number}, {"address", facts.address}, {"size", facts.size}};
  if (facts.offset) object["offset"] = *facts.offset;
  add_if_known(object, "argument", facts.argument);
  add_if_known(object, "made_at", facts.made_at);
  add_if_known(object, "freed_at", facts.freed_at);
  return object;
}

json::Object to_json(const Findings::Entry& entry) {
  const auto& [diagnostic, at, other, allocation] = entry.first;
  json::Object object{{"rule", diagnostic.rule},
                      {"severity", "error"},
                      {"message", as_utf8(diagnostic.message)},
                      {"detail", as_utf8(diagnostic.detail)},
                      {"fix", as_utf8(diagnostic.fix)},
                      {"count", entry.count.load()},
                      {"fingerprints", json::Object{{entry.first.fingerprint(), 1}}}};
  if (at) add(object, *at);
  if (other) add(*(object["other"] = json::Object()).getAsObject(), *other);
  if (allocation) object["allocation"] = to_json(*allocation);
  return object;
}

struct Totals {
  u64 executions = 0;
  u64 lanes = 0;
  u64 active_lanes = 0;
  u64 lds_cycles = 0;
  u64 least_lds_cycles = 0;
  u64 lines = 0;
  u64 least_lines = 0;

  Totals& add(const Site& site, unsigned wave_size) {
    const Counts& counts = site.counts;
    executions += counts.executions;
    if (site.is_per_lane()) {
      lanes += counts.executions * wave_size;
      active_lanes += counts.active_lanes;
    }
    lds_cycles += counts.lds_cycles;
    least_lds_cycles += counts.least_lds_cycles;
    lines += counts.lines;
    least_lines += counts.least_lines;
    return *this;
  }

  [[nodiscard]] json::Object to_json() const {
    return json::Object{{"executions", executions},
                        {"lanes", lanes},
                        {"active_lanes", active_lanes},
                        {"lds_cycles", lds_cycles},
                        {"least_lds_cycles", least_lds_cycles},
                        {"lines", lines},
                        {"least_lines", least_lines}};
  }
};

json::Object to_json(KernelSites& kernel) {
  const std::scoped_lock lock(kernel.mutex);
  Totals totals;
  std::array<u64, category_names.size()> by_category{};
  json::Array instructions;
  for (const auto& [address, site] : kernel.by_address) {
    if (site.counts.executions == 0) continue;
    totals.add(site, kernel.wave_size);
    by_category[static_cast<u8>(site.info.category)] += site.counts.executions;
    json::Object instruction = Totals().add(site, kernel.wave_size).to_json();
    instruction["instruction"] = as_utf8(site.text);
    add(instruction, site.location);
    instructions.push_back(std::move(instruction));
  }

  json::Object mix;
  for (std::size_t index = 0; index < by_category.size(); ++index)
    mix[category_names[index]] = by_category[index];
  json::Object object = totals.to_json();
  object["kernel"] = as_utf8(kernel.name);
  object["launches"] = kernel.launches.load();
  object["waves"] = kernel.waves.load();
  object["mix"] = std::move(mix);
  object["instructions"] = std::move(instructions);
  return object;
}

std::string report_of(const Findings& findings, json::Array kernels) {
  json::Array found;
  findings.for_each([&](const Findings::Entry& entry) { found.push_back(to_json(entry)); });
  std::string report;
  llvm::raw_string_ostream(report)
      << json::Value(json::Object{{"findings", std::move(found)}, {"kernels", std::move(kernels)}});
  return report;
}

}  // namespace

std::string report_as_json(const Findings& findings,
                           std::span<const std::shared_ptr<KernelSites>> kernels) {
  json::Array counted;
  for (const auto& kernel : kernels) {
    if (kernel->launches > 0) counted.push_back(to_json(*kernel));
  }
  return report_of(findings, std::move(counted));
}

std::string report_as_json(const Findings& findings,
                           std::span<const profile::KernelProfile> profiles) {
  json::Array predicted;
  for (const profile::KernelProfile& kernel : profiles) {
    json::Object object = kernel.to_json();
    object["text"] = as_utf8(profile::profile_text(kernel));
    predicted.push_back(std::move(object));
  }
  return report_of(findings, std::move(predicted));
}

}  // namespace wavekiln::observe
