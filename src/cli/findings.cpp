#include "cli/findings.h"

namespace wavekiln::cli {
namespace {

const char* name_of(Severity severity) {
  if (severity == Severity::note) return "note";
  return severity == Severity::warning ? "warning" : "error";
}

}  // namespace

llvm::json::Value json_text(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

llvm::json::Object to_json(const Diagnostic& diagnostic) {
  llvm::json::Object json{{"rule", json_text(diagnostic.rule)},
                          {"severity", name_of(diagnostic.severity)},
                          {"message", json_text(diagnostic.message)},
                          {"fix", json_text(diagnostic.fix)}};
  const auto& [file, line, column] = diagnostic.location;
  if (!diagnostic.detail.empty()) json["detail"] = json_text(diagnostic.detail);
  if (!file.empty()) json["file"] = json_text(file);
  if (line != 0) json["line"] = line;
  if (column != 0) json["column"] = column;
  return json;
}

}  // namespace wavekiln::cli
