#include "cli/observe_flags.h"

#include <algorithm>
#include <filesystem>

#include "emu/dispatch/launch.h"
#include "observe/code_range.h"
#include "observe/findings.h"
#include "observe/number_type.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

using Number = std::optional<std::uint64_t>;

Result<Number> parse_count(std::string_view option, const std::string& text, std::uint64_t least) {
  const Number number = parse_number<std::uint64_t>(text);
  if (text.empty() || (number && *number >= least)) return number;
  return usage_error(cat(option, " is ", quote(text)),
                     cat("give a whole number from ", least, " up"));
}

Result<std::string> parse_group(const std::string& text) {
  if (text.empty()) return text;
  emu::GroupId id{};
  const auto items = split(text, ',');
  for (std::size_t axis = 0; axis < items.size(); ++axis) {
    const auto number = parse_number<std::uint32_t>(trim(items[axis]));
    if (!number || axis == id.size())
      return usage_error(cat("--trace-group is ", quote(text)), "write X, X,Y or X,Y,Z");
    id[axis] = *number;
  }
  return emu::to_string(id);
}

}  // namespace

void ObserveFlags::describe(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--check", "", &check,
        "Find stray accesses, uninitialised values, missing waits, hazards, races, skipped "
        "barriers and leaks"},
       {"--ignore", "RULE[:KERNEL]", &ignored,
        "Leave this rule out of --check, for all kernels or for one"},
       {"--baseline", "FILE", &baseline_file,
        "Leave out the findings that an earlier --report listed"},
       {"--sarif", "FILE", &sarif_file, "Write the findings as SARIF"},
       {"--stats", "", &stats, "Count instructions, active lanes, bank conflicts and memory lines"},
       {"--profile", "", &profile, "Predict each kernel's time on a card, and what limits it"},
       {"--cold", "", &cold, "Predict for data that is in no cache at first"},
       {"--timeline", "FILE", &timeline_file, "Write the predicted timeline for Perfetto"},
       {"--json", "", &json,
        "Print findings, statistics and profiles as JSON, and all else to stderr"},
       {"--report", "FILE", &report_file,
        "Write that JSON to a file, or to FILE.html the profile as a page"},
       {"--trace", "", &trace, "Show each instruction with the registers that it wrote"},
       {"--trace-file", "FILE", &trace_file, "Trace to a file, and not to stderr"},
       {"--trace-kernel", "NAME", &trace_kernel, "Trace only this kernel"},
       {"--trace-group", "X[,Y[,Z]]", &trace_group, "Trace only this workgroup"},
       {"--trace-wave", "N", &trace_wave, "Trace only this wave of each workgroup"},
       {"--trace-lane", "N", &trace_lane, "Trace only this lane of each wave"},
       {"--trace-range", "[FILE:]A-B", &trace_range,
        "Trace only these offsets in a function, or these lines"},
       {"--trace-as", "TYPE", &trace_as,
        "Show vector registers and stored data as f32, f16, i32, ..."},
       {"--seed", "N", &seed, "Interleave the waves at random, in the same way for the same N"},
       {"--budget", "N", &budget, "Stop a kernel when one wave has run N instructions"}});
}

void ObserveFlags::describe_capture(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--capture", "DIR", &capture_folder, "Save a launch of each kernel, for `launch --replay`"},
       {"--capture-kernel", "NAME", &capture_kernel, "Capture only this kernel"},
       {"--capture-launch", "N", &capture_launch, "Capture a kernel's Nth launch (default 1)"}});
}

Result<observe::Options> ObserveFlags::parse() const {
  if (capture_folder.empty() && !cat(capture_kernel, capture_launch).empty())
    return needs_other_option("each of --capture-kernel and --capture-launch", "--capture");
  TRY(KnownFindings().ignore(ignored, observe::rule_names));
  if (!ignored.empty() && !check) return needs_other_option("--ignore", "--check");
  if (!baseline_file.empty() && !check) return needs_other_option("--baseline", "--check");
  if (!sarif_file.empty() && !check) return needs_other_option("--sarif", "--check");
  if ((json || !report_file.empty()) && !check && !stats && !profiles())
    return needs_other_option(json ? "--json" : "--report", "--check, --stats or --profile");
  if (cold && !profiles()) return needs_other_option("--cold", "--profile");
  if (!timeline_file.empty() && !profiles()) return needs_other_option("--timeline", "--profile");
  if (wants_page() && !profiles()) return needs_other_option("--report FILE.html", "--profile");
  if (!trace_range.empty() && !observe::CodeRange::parse(trace_range))
    return usage_error(cat("--trace-range is ", quote(trace_range)),
                       "write 0x40-0x80, or kernel.hip:10-14");
  if (!trace_as.empty() && observe::find_number_type(trace_as) == nullptr)
    return usage_error(cat("--trace-as is ", quote(trace_as)),
                       "use f16, bf16, f32, f64, or one from i8 and u8 to i64 and u64");
  const Number lane = TRY(parse_count("--trace-lane", trace_lane, 0));
  if (lane >= emu::row_lanes)
    return usage_error(cat("--trace-lane is ", quote(trace_lane)), "give one from 0 to 63");
  return observe::Options{
      .checks = check,
      .ignored = join(ignored, "\n"),
      .counts = stats,
      .profiles = profiles(),
      .runs_only_sample = profile_only,
      .has_cold_caches = cold,
      .traces = trace || !cat(trace_file, trace_kernel, trace_group, trace_wave, trace_lane,
                              trace_range, trace_as)
                              .empty(),
      // The program may change its folder.
      .trace_file = trace_file.empty() ? "" : std::filesystem::absolute(trace_file),
      .trace_kernel = trace_kernel,
      .trace_group = TRY(parse_group(trace_group)),
      .trace_wave = TRY(parse_count("--trace-wave", trace_wave, 0)),
      .trace_lane = lane,
      .trace_range = trace_range,
      .trace_as = trace_as,
      .seed = TRY(parse_count("--seed", seed, 0)),
      .budget = TRY(parse_count("--budget", budget, 1)),
      .capture_folder = capture_folder.empty() ? "" : std::filesystem::absolute(capture_folder),
      .capture_kernel = capture_kernel,
      .capture_launch = TRY(parse_count("--capture-launch", capture_launch, 1))};
}

Result<> check_is_emulator(std::string_view device) {
  for (const std::string_view id : split(device, ',')) {
    if (!id.starts_with("hip") && !id.starts_with("cuda")) continue;
    return usage_error(
        cat("only the emulator can check, trace, count or profile, and ", quote(id), " is a card"),
        "leave --device out, or name one such as emu:gfx942");
  }
  return {};
}

}  // namespace wavekiln::cli
