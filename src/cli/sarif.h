#pragma once

#include <llvm/Support/JSON.h>

#include <string>

namespace wavekiln::cli {

// Findings, in the JSON of `check` or of `--check`, as SARIF 2.1.0. One that has no source file is
// placed in `subject`.
std::string as_sarif(const llvm::json::Array& findings, const std::string& subject);

}  // namespace wavekiln::cli
