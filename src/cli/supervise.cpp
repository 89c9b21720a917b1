#include "cli/supervise.h"

#include <llvm/Support/FormatVariadic.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <set>

#include "checkers/report.h"
#include "checkers/trace.h"
#include "cli/command.h"
#include "cli/statistics_text.h"
#include "support/file.h"
#include "support/program.h"
#include "support/temporary_folder.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

namespace fs = std::filesystem;
namespace json = llvm::json;

// Of all the processes that used the emulator.
struct Results {
  json::Array findings;
  json::Array kernels;
  std::int64_t launches = 0;
};

Result<Results> gather(const std::string& folder) {
  std::set<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == checkers::report_suffix) paths.insert(entry.path());
  }
  Results all;
  for (const fs::path& path : paths) {
    auto parsed = llvm::expectedToOptional(json::parse(TRY(read_file(path))));
    json::Object* one = parsed ? parsed->getAsObject() : nullptr;
    if (one == nullptr) continue;
    for (auto& [key, to] : {std::pair{"findings", &all.findings}, {"kernels", &all.kernels}}) {
      if (json::Array* items = one->getArray(key))
        std::ranges::move(*items, std::back_inserter(*to));
    }
    all.launches += one->getInteger("launches").value_or(0);
  }
  return all;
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
Result<int> conclude(const ObserveFlags& flags, Results results, int status) {
  if (flags.stats && !flags.json) {
    for (const json::Value& kernel : results.kernels)
      report(statistics_text(*kernel.getAsObject()));
  }
  if (results.launches == 0 && status == 0) {
    report("wavekiln: no kernel ran on the emulator");
  } else if (flags.check && (results.launches > 0 || !results.findings.empty())) {
    report("wavekiln: " + summary_of(results.findings));
  }
  if (status == 0 && !results.findings.empty()) status = 1;

  json::Object whole{{"findings", std::move(results.findings)}};
  if (flags.stats) whole["kernels"] = std::move(results.kernels);
  const std::string text = llvm::formatv("{0:2}\n", json::Value(std::move(whole)));
  if (flags.json) print_part(text);
  if (!flags.report_file.empty()) TRY(write_file(flags.report_file, as_bytes(text)));
  return status;
}

volatile std::sig_atomic_t child = 0;

// The terminal sends its signals to the child too, and others are passed on.
int wait_for_child() {
  for (const int signal : {SIGINT, SIGQUIT}) std::signal(signal, SIG_IGN);
  for (const int signal : {SIGTERM, SIGHUP})
    std::signal(signal, [](int which) { kill(child, which); });
  return wait_for(child);
}

}  // namespace

Result<> go_on_supervised(const ObserveFlags& flags, std::span<const std::string> inputs) {
  checkers::Options options = TRY(flags.parse());
  for (const std::string& output : {flags.trace_file, flags.report_file}) {
    for (const std::string& input : inputs) TRY(refuse_to_overwrite(input, output));
  }
  // Better to hear of a bad path now than after the run.
  if (!flags.report_file.empty()) TRY(OutputFile::create(flags.report_file));
  if (!flags.trace_file.empty())
    TRY(write_file(flags.trace_file, as_bytes(checkers::trace_header)));
  auto folder = std::make_unique<TemporaryFolder>(TRY(TemporaryFolder::create()));
  options.folder = fs::absolute(*folder / "");

  std::fflush(nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  child = fork();
  if (child < 0) {
    return Diagnostic{Status::system_error, "system-error",
                      "cannot start a process: " + errno_text(), "raise the limit on processes"};
  }
  if (child == 0) {
    folder->keep();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (flags.json) dup2(STDERR_FILENO, STDOUT_FILENO);
    options.put_in_environment();
    return {};
  }
  const int ended = wait_for_child();
  const int status = TRY(conclude(flags, TRY(gather(options.folder)), ended));
  folder.reset();
  std::exit(std::fflush(stdout) == 0 ? status : 1);
}

}  // namespace wavekiln::cli
