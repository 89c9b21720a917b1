#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/Diagnostics.h>
#include <mlir/IR/Operation.h>

#include "build/mlir/passes.h"
#include "support/text.h"

namespace wavekiln::lowering {
namespace {

constexpr std::string_view fix_prefix = "fix: ";

SourceLocation place_of(mlir::Location location) {
  const auto found = location->findInstanceOf<mlir::FileLineColLoc>();
  if (!found) return {};
  return {found.getFilename().str(), found.getLine(), found.getColumn()};
}

}  // namespace

void emit(mlir::Operation* where, const Diagnostic& diagnostic) {
  mlir::InFlightDiagnostic emitted = diagnostic.severity == Severity::error
                                         ? mlir::emitError(where->getLoc())
                                         : mlir::emitWarning(where->getLoc());
  emitted << diagnostic.message;
  if (!diagnostic.detail.empty()) emitted.attachNote() << diagnostic.detail;
  if (!diagnostic.fix.empty()) emitted.attachNote() << cat(fix_prefix, diagnostic.fix);
  auto& metadata = emitted.getUnderlyingDiagnostic()->getMetadata();
  metadata.emplace_back(
      mlir::Attribute(mlir::StringAttr::get(where->getContext(), diagnostic.rule)));
  metadata.emplace_back(static_cast<int>(diagnostic.status));
}

bool check_lowered(mlir::Operation* root) {
  constexpr llvm::StringRef done[] = {"builtin.",   "llvm.",           "nvvm.",     "rocdl.",
                                      "gpu.binary", "gpu.launch_func", "gpu.module"};
  const auto check = [&](mlir::Operation* op) {
    const llvm::StringRef name = op->getName().getStringRef();
    if (llvm::any_of(done, [&](llvm::StringRef start) { return name.starts_with(start); }))
      return mlir::WalkResult::advance();
    mlir::emitError(op->getLoc()) << "no pass could lower '" << name << "'";
    return mlir::WalkResult::interrupt();
  };
  return !root->walk<mlir::WalkOrder::PreOrder>(check).wasInterrupted();
}

Diagnostic from_mlir(mlir::Diagnostic& diagnostic) {
  Diagnostic result{.status = Status::compile_failed,
                    .rule = "mlir",
                    .message = diagnostic.str(),
                    .location = place_of(diagnostic.getLocation())};
  if (diagnostic.getSeverity() != mlir::DiagnosticSeverity::Error)
    result.severity = Severity::warning;
  if (const auto& metadata = diagnostic.getMetadata(); metadata.size() == 2) {
    result.rule = mlir::cast<mlir::StringAttr>(metadata[0].getAsAttribute()).str();
    result.status = static_cast<Status>(metadata[1].getAsInteger());
  }
  for (const mlir::Diagnostic& note : diagnostic.getNotes()) {
    const std::string text = note.str();
    const SourceLocation place = place_of(note.getLocation());
    if (text.starts_with(fix_prefix)) {
      result.fix = text.substr(fix_prefix.size());
    } else {
      result.detail +=
          cat(place.line != result.location.line ? cat("line ", place.line, ": ") : "", text, '\n');
    }
  }
  return result;
}

}  // namespace wavekiln::lowering
