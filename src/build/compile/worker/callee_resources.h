// LLVM fixes a kernel's registers and stack when it compiles it, and so cannot count a function
// that comes from another object. This counts those once the objects are linked.
#pragma once

#include <span>

#include "build/compile/job.h"
#include "formats/object/code_object.h"

namespace wavekiln {

// Raises the descriptors and the metadata in the relocatable `objects` that `linked` was made from.
// True if any has changed, so that they have to be linked again.
Result<bool> cover_foreign_callees(std::span<Input> objects, const CodeObject& linked);

}  // namespace wavekiln
