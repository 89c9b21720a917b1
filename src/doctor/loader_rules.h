// The rules by which HIP picks code for a device and accepts or refuses it, written once. Where HIP
// answers with a bare status, these give the cause and the fix. The compiler checks its own output
// with them, and every backend checks what it is asked to load.
#pragma once

#include <string_view>
#include <vector>

#include "object/code_object.h"

namespace wavekiln {

// The targets that a code object or bundle has code for.
Result<std::vector<TargetId>> targets_in(ByteView image, std::string_view name);

// The code object that `device` would load from a code object or bundle.
Result<CodeObject> select_code(ByteView image, std::string_view name, const TargetId& device);

// The rules that do not depend on the device.
Result<> check_loadable(const CodeObject& object);

}  // namespace wavekiln
