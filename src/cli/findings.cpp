#include "cli/findings.h"

#include "support/text.h"

namespace wavekiln::cli {
namespace {

const char* name_of(Severity severity) {
  if (severity == Severity::note) return "note";
  return severity == Severity::warning ? "warning" : "error";
}

}  // namespace

llvm::json::Object to_json(const Diagnostic& diagnostic) {
  llvm::json::Object json{{"rule", as_utf8(diagnostic.rule)},
                          {"severity", name_of(diagnostic.severity)},
                          {"message", as_utf8(diagnostic.message)},
                          {"fix", as_utf8(diagnostic.fix)}};
  const auto& [file, line, column] = diagnostic.location;
  if (!diagnostic.detail.empty()) json["detail"] = as_utf8(diagnostic.detail);
  if (!file.empty()) json["file"] = as_utf8(file);
  if (line != 0) json["line"] = line;
  if (column != 0) json["column"] = column;
  return json;
}

}  // namespace wavekiln::cli
