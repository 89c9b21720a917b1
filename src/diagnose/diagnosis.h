// Every rule that applies to one code object, whatever the device. `check`, `build`, `cc` and
// `patch` all get their findings here.
#pragma once

#include <span>

#include "diagnose/code_rules.h"
#include "formats/object/code_object.h"

namespace wavekiln {

using KernelList = std::vector<const KernelMetadata*>;

KernelList all_kernels(const CodeObject& object);

enum class Depth : std::uint8_t { load, descriptors, code };

// What would stop the object from loading, and then what is wrong with these of its kernels.
Findings diagnose(const CodeObject& object, const KernelList& kernels, Depth depth = Depth::code,
                  TakeOccurrence take = nullptr);

// For a command that goes on with faulty code: only what would not load stays an error.
void tolerate(Findings& findings);

// Fails with the first error, which lists the next few. Warnings go to `warnings`, and notes
// nowhere.
Result<> verdict_on(const Findings& findings, std::vector<Diagnostic>& warnings);

}  // namespace wavekiln
