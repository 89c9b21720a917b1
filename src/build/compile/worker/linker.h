#pragma once

#include <span>
#include <string>

#include "build/compile/job.h"

namespace wavekiln {

// Links relocatable objects into a code object, with lld, in memory.
Result<std::string> link_objects(std::span<const Input> objects, Outcome& outcome,
                                 std::span<const std::string> flags = {});
// The same for whatever the flags ask for.
Result<std::string> link_program(std::span<const Input> objects, Outcome& outcome,
                                 std::span<const std::string> flags);

}  // namespace wavekiln
