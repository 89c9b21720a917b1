// Looks names up as HIP does, and explains each way of getting its "error 500".
#pragma once

#include <string_view>

#include "diagnose/finding.h"
#include "formats/object/code_object.h"

namespace wavekiln {

Result<const KernelMetadata*> look_up_kernel(const CodeObject& object, std::string_view name);
Result<const Symbol*> look_up_variable(const CodeObject& object, std::string_view name);

Diagnostic no_such_kernel(std::string_view place, std::string_view name,
                          std::span<const std::string> known);

// Those that have a descriptor, and no entry in the metadata.
Findings unlisted_kernels(const CodeObject& object);

// Fails if there is nothing in the object that HIP could launch.
Result<> check_has_kernel(const CodeObject& object);

}  // namespace wavekiln
