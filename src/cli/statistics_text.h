#pragma once

#include <llvm/Support/JSON.h>

#include <string>

namespace wavekiln::cli {

// For one of the "kernels" of a report. There is no final newline.
std::string statistics_text(const llvm::json::Object& kernel);

}  // namespace wavekiln::cli
