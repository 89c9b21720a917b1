#include "observe/options.h"

#include <cstdlib>

#include "observe/findings.h"
#include "support/file.h"
#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

using Number = std::optional<std::uint64_t>;

void for_each_option(auto& options, auto visit) {
  visit("WAVEKILN_OBSERVE_FOLDER", options.folder);
  visit("WAVEKILN_OBSERVE_CHECKS", options.checks);
  visit("WAVEKILN_OBSERVE_IGNORED", options.ignored);
  visit("WAVEKILN_OBSERVE_BASELINE", options.baseline_file);
  visit("WAVEKILN_OBSERVE_COUNTS", options.counts);
  visit("WAVEKILN_OBSERVE_PROFILES", options.profiles);
  visit("WAVEKILN_OBSERVE_ONLY_SAMPLE", options.runs_only_sample);
  visit("WAVEKILN_OBSERVE_COLD", options.has_cold_caches);
  visit("WAVEKILN_OBSERVE_RECORDS", options.records);
  visit("WAVEKILN_OBSERVE_TRACES", options.traces);
  visit("WAVEKILN_OBSERVE_TRACE_FILE", options.trace_file);
  visit("WAVEKILN_OBSERVE_TRACE_KERNEL", options.trace_kernel);
  visit("WAVEKILN_OBSERVE_TRACE_GROUP", options.trace_group);
  visit("WAVEKILN_OBSERVE_TRACE_WAVE", options.trace_wave);
  visit("WAVEKILN_OBSERVE_TRACE_LANE", options.trace_lane);
  visit("WAVEKILN_OBSERVE_TRACE_RANGE", options.trace_range);
  visit("WAVEKILN_OBSERVE_TRACE_AS", options.trace_as);
  visit("WAVEKILN_OBSERVE_FLOW", options.flow_request);
  visit("WAVEKILN_OBSERVE_CAPTURE_FOLDER", options.capture_folder);
  visit("WAVEKILN_OBSERVE_CAPTURE_KERNEL", options.capture_kernel);
  visit("WAVEKILN_OBSERVE_CAPTURE_LAUNCH", options.capture_launch);
  visit("WAVEKILN_OBSERVE_SEED", options.seed);
  visit("WAVEKILN_OBSERVE_BUDGET", options.budget);
}

std::string spell(const std::string& text) { return text; }
std::string spell(bool is_on) { return is_on ? "1" : ""; }
std::string spell(Number number) { return number ? cat(*number) : ""; }

void parse(const std::string& text, std::string& value) { value = text; }
void parse(const std::string& text, bool& value) { value = !text.empty(); }
void parse(const std::string& text, Number& value) { value = parse_number<std::uint64_t>(text); }

}  // namespace

Result<KnownFindings> Options::known_findings() const {
  KnownFindings known;
  const std::vector<std::string_view> lines = split(ignored, '\n');
  if (!ignored.empty())
    TRY(known.ignore(std::vector<std::string>(lines.begin(), lines.end()), rule_names));
  if (!baseline_file.empty()) TRY(known.add_baseline(TRY(read_file(baseline_file)), baseline_file));
  return known;
}

void Options::trace_like(const Options& other) {
  traces = other.traces;
  trace_file = other.trace_file;
  trace_kernel = other.trace_kernel;
  trace_group = other.trace_group;
  trace_wave = other.trace_wave;
  trace_lane = other.trace_lane;
  trace_range = other.trace_range;
  trace_as = other.trace_as;
}

void Options::put_in_environment() const {
  for_each_option(*this, [](const char* name, const auto& value) {
    setenv(name, spell(value).c_str(), /*overwrite=*/1);
  });
}

Options Options::from_environment() {
  Options options;
  for_each_option(options, [](const char* name, auto& value) { parse(environment(name), value); });
  options.debugger = environment(debugger_variable);
  return options;
}

}  // namespace wavekiln::observe
