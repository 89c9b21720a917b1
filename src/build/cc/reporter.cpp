#include "build/cc/reporter.h"

#include <cstdio>

#include "diagnose/diagnosis.h"
#include "diagnose/examination.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

// Without the file and line, which the program no longer knows.
std::string essence_of(const Diagnostic& diagnostic) {
  const std::string_view detail = diagnostic.detail;
  return cat(diagnostic.message, diagnostic.detail.starts_with("at ")
                                     ? detail.substr(0, detail.find('\n'))
                                     : std::string_view());
}

}  // namespace

void report(const Diagnostic& diagnostic) {
  std::fprintf(stderr, "%s\n", diagnostic.to_string().c_str());
}

void warn(std::string rule, std::string message, std::string fix) {
  report({.rule = std::move(rule),
          .message = std::move(message),
          .fix = std::move(fix),
          .severity = Severity::warning});
}

Diagnostic usage(std::string message, std::string fix) {
  return {Status::invalid_argument, "usage", std::move(message), std::move(fix)};
}

Result<Binary> Reporter::compile(std::span<const Source> sources, const CompileOptions& options) {
  Binary binary = TRY(wavekiln::compile(sources, options));
  std::fputs(binary.log.c_str(), stderr);
  // Every input gets all of the command's options.
  std::erase_if(binary.warnings, [](const Diagnostic& it) { return it.rule == "unused-option"; });
  print(binary.warnings);
  return binary;
}

Result<> Reporter::check_output(const std::string& path) {
  std::error_code ignored;
  if (checks_ == Checks::off || !std::filesystem::is_regular_file(path, ignored)) return {};
  const Result<DeviceFile> file = DeviceFile::open(path);
  if (!file) return {};
  Findings findings = examine(file.value(), {}).findings;
  if (checks_ != Checks::strict) tolerate(findings);
  // As for clang, a source need not have a kernel.
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.diagnostic.rule == "not-a-kernel" ||
           (!finding.is_error() && said_.contains(essence_of(finding.diagnostic)));
  });
  std::vector<Diagnostic> warnings;
  const Result<> verdict = verdict_on(findings, warnings);
  print(warnings);
  return verdict;
}

void Reporter::print(std::span<const Diagnostic> warnings) {
  for (const Diagnostic& warning : warnings) {
    said_.insert(essence_of(warning));
    report(warning);
  }
}

}  // namespace wavekiln::cc
