#pragma once

#include "build/cc/compiler.h"

namespace wavekiln::cc {

// Makes a program, a library or stubs. Inputs are replaced by the objects that are made from them.
Result<> link(Invocation& invocation, Compiler& compiler);

}  // namespace wavekiln::cc
