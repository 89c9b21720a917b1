#pragma once

#include <string>

#include "cli/compile_flags.h"

namespace wavekiln::cli {

// By its extension, since a script may well mention MLIR's words.
bool is_mlir_file(const std::string& path);

// Builds it for the device, or for `target` if that is not empty, and becomes it.
Result<> run_mlir_program(const std::string& path, std::string device, const std::string& target,
                          const CompileFlags& flags);

}  // namespace wavekiln::cli
