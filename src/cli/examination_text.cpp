#include "cli/examination_text.h"

#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/findings.h"
#include "support/text.h"

namespace wavekiln::cli {
namespace {

// A shipped library has thousands.
constexpr std::size_t most_notes = 10;

}  // namespace

llvm::json::Array findings_as_json(const Examination& examination) {
  llvm::json::Array findings;
  for (const Finding& finding : examination.findings) {
    llvm::json::Object json = to_json(finding.diagnostic);
    if (!finding.kernel.empty()) json["kernel"] = as_utf8(finding.kernel);
    if (!finding.target.empty()) json["target"] = finding.target;
    if (finding.address) json["address"] = *finding.address;
    llvm::json::Object fingerprints;
    for (const auto& [fingerprint, count] : finding.fingerprints) fingerprints[fingerprint] = count;
    json["fingerprints"] = std::move(fingerprints);
    findings.emplace_back(std::move(json));
  }
  return findings;
}

void print_as_json(const Examination& examination) {
  const llvm::json::Value whole = llvm::json::Object{{"findings", findings_as_json(examination)},
                                                     {"objects", examination.objects},
                                                     {"kernels", examination.kernels},
                                                     {"known", examination.known}};
  print(llvm::formatv("{0:2}", whole).str());
}

void print_as_text(const Examination& examination) {
  std::map<Severity, std::size_t> counts;
  for (const Finding& finding : examination.findings) {
    const Severity severity = finding.diagnostic.severity;
    if (++counts[severity] <= most_notes || severity != Severity::note)
      print(finding.diagnostic.to_string());
  }
  const std::size_t notes = counts[Severity::note];
  print(cat(count_of(examination.kernels, "kernel"), " in ",
            count_of(examination.objects, "code object"), ": ",
            count_of(counts[Severity::error], "error"), ", ",
            count_of(counts[Severity::warning], "warning"),
            notes != 0 ? cat(", ", count_of(notes, "note")) : "",
            notes > most_notes ? " (--json lists them all)" : "",
            examination.known != 0 ? cat("; ", examination.known, " known, and left out") : ""));
}

}  // namespace wavekiln::cli
