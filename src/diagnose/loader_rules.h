// The rules by which HIP picks code for a device and accepts or refuses it, written once. Where HIP
// answers with a bare status, these give the cause and the fix. The compiler checks its own output
// with them, and every backend checks what it is asked to load.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "diagnose/finding.h"
#include "formats/container/bundle.h"
#include "formats/object/code_object.h"

namespace wavekiln {

// The targets that a code object or bundle has code for.
Result<std::vector<TargetId>> targets_in(ByteView image, std::string_view name);

// The code object that `device` would load from a code object or bundle.
Result<CodeObject> select_code(ByteView image, std::string_view name, const TargetId& device);

// The steps of that, for those who go on after a failure.
Result<BundleEntry> choose_entry(std::span<const BundleEntry> entries, std::string_view name,
                                 const TargetId& device);
Result<CodeObject> parse_entry(const BundleEntry& entry, std::string_view bundle_name);
Result<> check_label(const CodeObject& entry, const TargetId& device);
Result<> check_target(const CodeObject& object, const TargetId& device);

// What the rules that do not depend on the device find, and the first of it.
Findings load_faults(const CodeObject& object);
Result<> check_loadable(const CodeObject& object);

// If not, its addresses and descriptors mean nothing to the other rules.
bool has_loadable_form(const CodeObject& object);

}  // namespace wavekiln
