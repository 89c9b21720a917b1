#pragma once

#include "build/cc/arguments.h"
#include "support/try.h"

// OpenMP's target regions need a runtime on the device, which only some builds of LLVM have. A
// command with such regions goes whole to a clang that has one.
namespace wavekiln::cc {

class Compiler;

// Whether the command names targets, and has an input with code for them in OpenMP.
Result<bool> offloads_openmp(const Invocation& invocation, Compiler& compiler);
Result<> offload_openmp(const Invocation& invocation, Compiler& compiler);

}  // namespace wavekiln::cc
