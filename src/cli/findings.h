// A diagnostic as JSON. docs/checking.md describes the keys. They are a promise: add to them, and
// change none.
#pragma once

#include <llvm/Support/JSON.h>

#include "wavekiln/result.h"

namespace wavekiln::cli {

// Always "rule", "severity", "message" and "fix"; "detail", "file", "line" and "column" if known.
llvm::json::Object to_json(const Diagnostic& diagnostic);

}  // namespace wavekiln::cli
