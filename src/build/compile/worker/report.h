// Puts what LLVM has to say into wavekiln's terms.
#pragma once

#include <string>
#include <string_view>

#include "build/compile/job.h"

namespace llvm {
class DiagnosticInfo;
class SMDiagnostic;
}  // namespace llvm

namespace wavekiln {

Diagnostic compile_error(std::string rule, std::string message, std::string fix,
                         std::string file = "");

// With the line of source and a caret under the column.
Diagnostic from_llvm(const llvm::SMDiagnostic& diagnostic, std::string rule);
Diagnostic from_llvm(const llvm::DiagnosticInfo& diagnostic);

// For report_fatal_error's text.
Diagnostic explain_abort(const Job& job, std::string_view reason);

// Adds to the outcome's warnings, or sets its error. Further errors become details of the first.
void record(Outcome& outcome, Diagnostic diagnostic);

}  // namespace wavekiln
