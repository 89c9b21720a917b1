// NumPy's .npy file: a magic string, a version, the length of a header, the header as a Python
// dict with the type, order and shape, and then the elements.
#pragma once

#include <string>

#include "cli/array.h"
#include "wavekiln/result.h"

namespace wavekiln::cli {

Result<Array> read_npy(const std::string& path);
Result<> write_npy(const std::string& path, const Array& array);

}  // namespace wavekiln::cli
