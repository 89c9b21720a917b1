// Does what one command line asks.
//
// clang's own driver compiles and links HIP, so a command with nothing unusual in it is one run of
// clang with a few more flags. Kernels in assembly, IR or device objects are what clang cannot
// take: with those, each source is compiled by itself, the device code is linked here, and one
// generated object that registers it takes its place in the host's link.
#pragma once

#include "build/cc/arguments.h"

namespace wavekiln::cc {

Result<> drive(Invocation invocation);

}  // namespace wavekiln::cc
