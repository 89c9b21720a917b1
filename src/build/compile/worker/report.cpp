#include "build/compile/worker/report.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

#include "support/text.h"

namespace wavekiln {
namespace {

constexpr std::size_t longest_detail = 4000;

std::string way_round(llvm::StringRef complaint) {
  const auto mentions = [&](std::initializer_list<llvm::StringRef> words) {
    return llvm::any_of(words, [&](llvm::StringRef word) { return complaint.contains(word); });
  };
  // A ballot becomes the first.
  if (mentions({"= AMDGPUISD::SETCC", "ballot", "amdgcn.icmp", "amdgcn.fcmp"})) {
    return "a ballot, or any mask of lanes, needs a bit for each lane: where waves have 64, use "
           "its "
           "i64 form, such as llvm.amdgcn.ballot.i64";
  }
  if (mentions({"libcall", "= fsin", "= fcos", "= ftan", "= fexp", "= flog", "= fpow"})) {
    return "the target has no such math instruction; call the device library instead, as in "
           "__ocml_sin_f64 for llvm.sin.f64";
  }
  return "build for a target that has this operation, or avoid it";
}

std::string excerpt(const llvm::SMDiagnostic& diagnostic) {
  constexpr std::size_t context = 120;
  std::string line = diagnostic.getLineContents().str();
  if (trim(line).empty() || diagnostic.getColumnNo() < 0) return "";
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  const auto column = std::min<std::size_t>(diagnostic.getColumnNo(), line.size());
  const std::size_t start = column - std::min(column, context);
  return cat(line.substr(start, 2 * context), '\n', std::string(column - start, ' '), '^');
}

Severity severity_of(bool is_error, bool is_warning) {
  if (is_error) return Severity::error;
  return is_warning ? Severity::warning : Severity::note;
}

}  // namespace

Diagnostic compile_error(std::string rule, std::string message, std::string fix, std::string file) {
  return {.status = Status::compile_failed,
          .rule = std::move(rule),
          .message = std::move(message),
          .fix = std::move(fix),
          .location = {std::move(file)}};
}

Diagnostic from_llvm(const llvm::SMDiagnostic& diagnostic, std::string rule) {
  Diagnostic result = compile_error(std::move(rule), diagnostic.getMessage().str(), "",
                                    diagnostic.getFilename().str());
  result.detail = excerpt(diagnostic);
  result.location.line = std::max(diagnostic.getLineNo(), 0);
  result.location.column = diagnostic.getColumnNo() + 1;
  result.severity = severity_of(diagnostic.getKind() == llvm::SourceMgr::DK_Error,
                                diagnostic.getKind() == llvm::SourceMgr::DK_Warning);
  return result;
}

Diagnostic from_llvm(const llvm::DiagnosticInfo& diagnostic) {
  if (const auto* assembly = llvm::dyn_cast<llvm::DiagnosticInfoSrcMgr>(&diagnostic)) {
    return from_llvm(assembly->getSMDiag(), "syntax");
  }
  Diagnostic result = compile_error("llvm", "", "");
  result.severity = severity_of(diagnostic.getSeverity() == llvm::DS_Error,
                                diagnostic.getSeverity() == llvm::DS_Warning);
  if (const auto* unsupported = llvm::dyn_cast<llvm::DiagnosticInfoUnsupported>(&diagnostic)) {
    result.rule = "unsupported";
    result.message = cat("in ", quote(unsupported->getFunction().getName()), ": ",
                         unsupported->getMessage().str());
    if (result.severity == Severity::error) result.fix = way_round(result.message);
    if (const llvm::DiagnosticLocation where = unsupported->getLocation(); where.isValid()) {
      result.location = {where.getRelativePath().str(), where.getLine(), where.getColumn()};
    }
    return result;
  }
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic.print(printer);
  result.message = trim(text);
  if (result.message.find("no libcall available") != std::string::npos) {
    result.rule = "unsupported";
    result.fix = way_round(result.message);
  }
  return result;
}

Diagnostic explain_abort(const Job& job, std::string_view reason) {
  const std::string_view first_line = reason.substr(0, reason.find('\n'));
  const std::string target = job.target.empty() ? "this target" : job.target;
  Diagnostic result =
      reason.starts_with("Cannot select")
          ? compile_error("cannot-select",
                          cat(target, " has no instruction for this: ", first_line),
                          way_round(first_line))
          : compile_error("llvm-abort", cat("LLVM gave up: ", first_line),
                          "change the code that the message names, or try a lower -O");
  result.detail = reason.substr(first_line.size(), longest_detail);
  if (job.inputs.size() == 1) result.location.file = job.inputs.front().name;
  return result;
}

void record(Outcome& outcome, Diagnostic diagnostic) {
  if (diagnostic.severity != Severity::error) {
    outcome.warnings.push_back(std::move(diagnostic));
  } else if (!outcome.error) {
    outcome.error = std::move(diagnostic);
  } else if (outcome.error->detail.size() < longest_detail) {
    diagnostic.fix.clear();
    outcome.error->detail += '\n' + diagnostic.to_string();
  }
}

}  // namespace wavekiln
