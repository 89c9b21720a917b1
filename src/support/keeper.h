// Linux can end a child when its parent dies, but not the child's own children, and clang does its
// work in those. So a third process, the keeper, stands between: it inherits every orphan below it,
// and kills them all if its parent goes away.
#pragma once

#include <optional>
#include <span>

#include "support/file.h"

namespace wavekiln {

// `streams` become the program's descriptors 0 and up. Gives its status as a shell does. If it
// could not be started, errno says why.
std::optional<int> run_kept(char* const* arguments, std::span<const Descriptor> streams);

}  // namespace wavekiln
