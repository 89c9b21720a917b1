#include "wavekiln/version.h"

namespace wavekiln {

std::string_view version() { return WAVEKILN_VERSION; }
std::string_view llvm_version() { return WAVEKILN_LLVM_VERSION; }

}  // namespace wavekiln
