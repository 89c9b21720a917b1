#pragma once

#include "formats/object/code_object.h"

namespace wavekiln {

// Host code has the kernels' names, their arguments and the variables' sizes compiled in, and is
// not patched. This refuses new code that it could no longer use.
Result<> check_same_interface(const CodeObject& old, const CodeObject& edited);

}  // namespace wavekiln
