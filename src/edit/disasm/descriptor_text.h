#pragma once

#include <optional>
#include <string>

#include "formats/object/code_object.h"
#include "formats/object/descriptor.h"

namespace wavekiln::disasm {

// What goes between .amdhsa_kernel and .end_amdhsa_kernel, if directives can say all that is in the
// descriptor. The metadata, which may be null, gives exact register counts where they agree with
// it.
std::optional<std::string> descriptor_directives(const KernelDescriptor& descriptor,
                                                 const KernelMetadata* metadata,
                                                 const CodeObjectSummary& object);

}  // namespace wavekiln::disasm
