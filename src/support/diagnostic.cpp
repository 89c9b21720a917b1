#include "support/text.h"
#include "wavekiln/result.h"

namespace wavekiln {
namespace {

std::string_view name_of(Severity severity) {
  switch (severity) {
    case Severity::error: return "error";
    case Severity::warning: return "warning";
    case Severity::note: return "note";
  }
  return "error";
}

std::string prefix_for(const SourceLocation& location) {
  if (location.file.empty()) return "";
  if (location.line == 0) return cat(location.file, ": ");
  if (location.column == 0) return cat(location.file, ':', location.line, ": ");
  return cat(location.file, ':', location.line, ':', location.column, ": ");
}

}  // namespace

std::string Diagnostic::to_string() const {
  std::string text = cat(prefix_for(location), name_of(severity), '[', rule, "]: ", message);
  for (const std::string_view line : split(detail, '\n')) {
    if (!line.empty()) text += cat("\n  ", line);
  }
  if (!fix.empty()) text += cat("\n  fix: ", fix);
  return text;
}

Error::Error(Diagnostic diagnostic)
    : std::runtime_error(diagnostic.to_string()), diagnostic_(std::move(diagnostic)) {}

}  // namespace wavekiln
