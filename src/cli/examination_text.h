// How `check` prints what it has found.
#pragma once

#include <llvm/Support/JSON.h>

#include "diagnose/examination.h"

namespace wavekiln::cli {

llvm::json::Array findings_as_json(const Examination& examination);
void print_as_json(const Examination& examination);
void print_as_text(const Examination& examination);

}  // namespace wavekiln::cli
