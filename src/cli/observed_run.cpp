#include "cli/observed_run.h"

#include <llvm/Support/FormatVariadic.h>
#include <unistd.h>

#include <map>
#include <set>

#include "cli/capture_folder.h"
#include "cli/findings.h"
#include "cli/profile_output.h"
#include "cli/sarif.h"
#include "cli/statistics_text.h"
#include "cli/supervise.h"
#include "observe/ledger.h"
#include "observe/report.h"
#include "observe/trace.h"
#include "support/program.h"
#include "support/temporary_folder.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

namespace fs = std::filesystem;
namespace json = llvm::json;
using observe::Options;
using observe::Totals;

// Of all the processes that used the emulator.
struct Results {
  Totals totals;
  json::Array findings{};
  json::Array kernels{};
};

Result<Results> gather(const std::string& folder) {
  Results all{TRY(Totals::read(folder))};
  std::set<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == observe::report_suffix) paths.insert(entry.path());
  }
  for (const fs::path& path : paths) {
    auto parsed = llvm::expectedToOptional(json::parse(TRY(read_file(path))));
    json::Object* one = parsed ? parsed->getAsObject() : nullptr;
    for (auto& [key, to] : {std::pair{"findings", &all.findings}, {"kernels", &all.kernels}}) {
      json::Array* items = one != nullptr ? one->getArray(key) : nullptr;
      if (items != nullptr && llvm::all_of(*items, [](auto& item) { return item.getAsObject(); })) {
        std::ranges::move(*items, std::back_inserter(*to));
      } else {
        all.totals.gaps.emplace_back("a process's report is damaged");
      }
    }
  }
  return all;
}

Diagnostic unwatched(std::string_view reason, std::string fix) {
  return {Status::kernel_fault, "unwatched", cat("not all of the run was watched: ", reason),
          std::move(fix)};
}

// Why the results cannot be taken for those of the whole run, if they cannot.
std::optional<Diagnostic> shortfall(const Options& options, const Results& results) {
  const Totals& totals = results.totals;
  if (!totals.gaps.empty()) return unwatched(totals.gaps.front(), "see what it printed");
  if (totals.findings > results.findings.size())
    return unwatched("a process's findings were lost", "set TMPDIR to a folder with more room");
  if (!results.findings.empty()) return std::nullopt;
  if (totals.finished != totals.queued) {
    return unwatched(
        cat(totals.queued - totals.finished, " of ", totals.queued, " launches did not finish"),
        "make the program wait for the device before it calls _exit or exec");
  }
  if ((options.counts || options.profiles) && totals.reported_finished != totals.finished) {
    return unwatched("a process ended without writing its statistics",
                     "end it with exit, and not with _exit or exec");
  }
  // A program that has no kernels can still leak, or copy out of bounds.
  const bool only_allocates = totals.has_kernels == 0 && totals.allocations > 0;
  if (options.checks && totals.queued == 0 && !only_allocates) {
    return Diagnostic{Status::kernel_fault, "nothing-checked", "no kernel ran on the emulator",
                      "check the program's arguments, and that it keeps its environment"};
  }
  return std::nullopt;
}

// "3 findings: lds-race (seen 128 times), 2 leak".
std::string summary_of(const json::Array& findings) {
  if (findings.empty()) return "no findings";
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> by_rule;
  for (const json::Value& finding : findings) {
    const json::Object& object = *finding.getAsObject();
    auto& [places, times] = by_rule[object.getString("rule").value_or("").str()];
    ++places;
    times += object.getInteger("count").value_or(1);
  }
  Words parts;
  for (const auto& [rule, counts] : by_rule) {
    const auto [places, times] = counts;
    parts.push_back(cat(places, ' ', rule, times > places ? cat(" (seen ", times, " times)") : ""));
  }
  return cat(count_of(findings.size(), "finding"), ": ", join(parts));
}

// Gives the exit status.
Result<int> conclude(const ObserveFlags& flags, const Options& options, const std::string& subject,
                     Results results, int status) {
  if (flags.stats && !flags.json) {
    for (const json::Value& kernel : results.kernels)
      report(statistics_text(*kernel.getAsObject()));
  }
  if (!flags.stats) results.kernels.clear();
  if (flags.profiles()) TRY(give_profiles(flags, options.folder, subject, results.kernels));
  if (options.traces && results.totals.has_traced == 0) {
    report(Diagnostic{.rule = "nothing-traced",
                      .message = "no wave that ran was to be traced",
                      .fix = "check --trace-kernel, --trace-group and --trace-wave",
                      .severity = Severity::warning}
               .to_string());
  }
  const bool has_launched = results.totals.queued > 0;
  if (const std::optional<Diagnostic> missing = shortfall(options, results)) {
    // A program that has failed has said why, but the JSON must not look clean.
    if (status == 0) report(missing->to_string());
    results.findings.push_back(to_json(*missing));
    results.findings.back().getAsObject()->try_emplace("count", 1);
  } else if (flags.check) {
    const bool is_idle = !has_launched && results.findings.empty();
    report(cat("wavekiln: ", summary_of(results.findings),
               is_idle ? " in the use of memory; the program has no kernels" : ""));
  } else if (!has_launched && status == 0) {
    report("wavekiln: no kernel ran on the emulator");
  }
  if (const Result<> captured =
          flags.capture_folder.empty() ? Result<>() : report_captures(flags.capture_folder);
      !captured) {
    report(captured.error().to_string());
    status = std::max(status, 1);
  }
  if (status == 0 && !results.findings.empty()) status = 1;

  if (!flags.sarif_file.empty())
    TRY(write_file(flags.sarif_file, as_bytes(as_sarif(results.findings, subject))));
  json::Object whole{{"findings", std::move(results.findings)}};
  if (flags.stats || flags.profiles()) whole["kernels"] = std::move(results.kernels);
  const std::string text = llvm::formatv("{0:2}\n", json::Value(std::move(whole)));
  if (flags.json) print_part(text);
  if (!flags.report_file.empty() && !flags.wants_page())
    TRY(write_file(flags.report_file, as_bytes(text)));
  return status;
}

// The command that started this one has to get what it asked for too.
Result<Options> joined(Options own, const Options& outer) {
  if (outer.records) {
    return usage_error(
        "a run that `compare` has started cannot also be checked, traced, counted or profiled",
        "do that with a command of its own");
  }
  if (outer.checks && !own.checks) {
    own.ignored = outer.ignored;
    own.baseline_file = outer.baseline_file;
  }
  own.checks |= outer.checks;
  own.counts |= outer.counts;
  own.profiles |= outer.profiles;
  own.has_cold_caches |= outer.has_cold_caches;
  if (!own.seed) own.seed = outer.seed;
  if (outer.budget) own.budget = std::min(own.budget.value_or(UINT64_MAX), *outer.budget);
  if (outer.traces && own.traces)
    return usage_error("this run is being traced already", "leave out one --trace");
  if (outer.traces) own.trace_like(outer);
  if (outer.captures()) {
    if (own.captures())
      return usage_error("this run is being captured already", "leave out one --capture");
    std::tie(own.capture_folder, own.capture_kernel, own.capture_launch) =
        std::tie(outer.capture_folder, outer.capture_kernel, outer.capture_launch);
  }
  // Those place memory at round addresses, which ordinary data could be taken for.
  if (own.captures() && (own.checks || own.is_repeatable() || !outer.debugger.empty())) {
    return usage_error("a run that is checked, traced, seeded or debugged cannot be captured",
                       "capture it first, and give those options to `launch --replay`");
  }
  if (own.runs_only_sample && (own.checks || own.counts || own.traces || !outer.debugger.empty())) {
    return usage_error(
        "--profile-only runs a part of the grid, so it cannot check, count, trace or debug",
        "use --profile");
  }
  return own;
}

void hand_on(const std::string& folder, const Options& outer) {
  if (outer.folder.empty()) return;
  std::error_code error;
  fs::copy(folder, outer.folder, fs::copy_options::recursive, error);
  if (error) observe::note_gap(outer.folder, "an inner run could not hand on its report");
}

}  // namespace

bool is_observed() { return !Options::from_environment().folder.empty(); }

Result<> go_on_observed(const ObserveFlags& flags, const std::string& subject) {
  const Options outer = Options::from_environment();
  Options options = TRY(joined(TRY(flags.parse()), outer));
  // Better to hear of a bad path now than after the run.
  if (!flags.baseline_file.empty())
    TRY(refuse_to_overwrite(std::array{flags.baseline_file}, flags.outputs()));
  for (const std::string& file : {flags.report_file, flags.sarif_file, flags.timeline_file}) {
    if (!file.empty() && !is_stream(file)) TRY(OutputFile::create(file));
  }
  if (!flags.capture_folder.empty()) TRY(prepare_capture_folder(flags.capture_folder));
  if (!flags.trace_file.empty()) TRY(write_file(flags.trace_file, as_bytes(observe::trace_header)));
  auto folder = std::make_unique<TemporaryFolder>(TRY(TemporaryFolder::create()));
  options.folder = fs::absolute(*folder / "");

  if (!flags.baseline_file.empty()) {
    // Each process reads it, and it may be a pipe.
    const std::string text = TRY(read_file(flags.baseline_file));
    TRY(KnownFindings().add_baseline(text, flags.baseline_file));
    options.baseline_file = cat(options.folder, '/', getpid(), ".baseline");
    TRY(write_file(options.baseline_file, as_bytes(text)));
  }

  TRY(go_on_supervised([&](int status) -> Result<int> {
    const auto removed_on_return = std::move(folder);
    hand_on(options.folder, outer);
    return conclude(flags, options, subject, TRY(gather(options.folder)), status);
  }));
  folder->keep();
  if (flags.json) dup2(STDERR_FILENO, STDOUT_FILENO);
  options.put_in_environment();
  return {};
}

}  // namespace wavekiln::cli
