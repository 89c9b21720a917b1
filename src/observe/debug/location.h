// Works out DWARF's location expressions, as LLVM writes them for AMD's processors.
#pragma once

#include "observe/debug/scope.h"

namespace wavekiln::observe {

// A location that is absent here, or is not understood, gives a value that is not known.
Value locate_variable(llvm::DWARFDie variable, const Scope& scope);

}  // namespace wavekiln::observe
