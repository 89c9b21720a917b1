// The runtime sizes a launch from a kernel's metadata, and the hardware starts it from its
// descriptor. No loader compares the two, or either with what the processor has.
#pragma once

#include <span>

#include "diagnose/finding.h"
#include "formats/object/code_object.h"
#include "formats/object/descriptor.h"

namespace wavekiln {

// A kernel without a descriptor is passed over.
Findings descriptor_faults(const CodeObject& object,
                           std::span<const KernelMetadata* const> kernels);

// Fails if the kernel's descriptor is such that no wave could start from it.
Result<> check_startable(const CodeObject& object, const KernelMetadata& kernel);

// Empty unless the symbol is defined, and in a segment with room for one.
std::optional<KernelDescriptor> descriptor_at(const CodeObject& object, const Symbol* symbol);

}  // namespace wavekiln
