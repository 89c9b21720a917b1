#include "cli/observe_flags.h"

#include <algorithm>
#include <filesystem>

#include "emu/dispatch/launch.h"
#include "observe/findings.h"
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
        "Find stray accesses, uninitialised values, missing waits, hazards, LDS races, skipped "
        "barriers and leaks"},
       {"--ignore", "RULE[:KERNEL]", &ignored,
        "Leave this rule out of --check, for all kernels or for one"},
       {"--baseline", "FILE", &baseline_file,
        "Leave out the findings that an earlier --report listed"},
       {"--sarif", "FILE", &sarif_file, "Write the findings as SARIF"},
       {"--stats", "", &stats, "Count instructions, active lanes, bank conflicts and memory lines"},
       {"--json", "", &json, "Print findings and statistics as JSON, and all else to stderr"},
       {"--report", "FILE", &report_file, "Write that JSON to a file"},
       {"--trace", "", &trace, "Show each instruction with the registers that it wrote"},
       {"--trace-file", "FILE", &trace_file, "Trace to a file, and not to stderr"},
       {"--trace-kernel", "NAME", &trace_kernel, "Trace only this kernel"},
       {"--trace-group", "X[,Y[,Z]]", &trace_group, "Trace only this workgroup"},
       {"--trace-wave", "N", &trace_wave, "Trace only this wave of each workgroup"},
       {"--seed", "N", &seed, "Interleave the waves at random, in the same way for the same N"},
       {"--budget", "N", &budget, "Stop a kernel when one wave has run N instructions"}});
}

Result<observe::Options> ObserveFlags::parse() const {
  TRY(KnownFindings().ignore(ignored, observe::rule_names));
  if (!ignored.empty() && !check) return needs_other_option("--ignore", "--check");
  if (!baseline_file.empty() && !check) return needs_other_option("--baseline", "--check");
  if (!sarif_file.empty() && !check) return needs_other_option("--sarif", "--check");
  if ((json || !report_file.empty()) && !check && !stats)
    return needs_other_option(json ? "--json" : "--report", "--check or --stats");
  return observe::Options{
      .checks = check,
      .ignored = join(ignored, "\n"),
      .counts = stats,
      .traces = trace || !cat(trace_file, trace_kernel, trace_group, trace_wave).empty(),
      // The program may change its folder.
      .trace_file = trace_file.empty() ? "" : std::filesystem::absolute(trace_file),
      .trace_kernel = trace_kernel,
      .trace_group = TRY(parse_group(trace_group)),
      .trace_wave = TRY(parse_count("--trace-wave", trace_wave, 0)),
      .seed = TRY(parse_count("--seed", seed, 0)),
      .budget = TRY(parse_count("--budget", budget, 1))};
}

Result<> check_is_emulator(std::string_view device) {
  for (const std::string_view id : split(device, ',')) {
    if (!id.starts_with("hip") && !id.starts_with("cuda")) continue;
    return usage_error(
        cat("only the emulator can check, trace or count, and ", quote(id), " is a card"),
        "leave --device out, or name one such as emu:gfx942");
  }
  return {};
}

}  // namespace wavekiln::cli
