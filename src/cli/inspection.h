// The two forms of what `inspect` prints.
#pragma once

#include "patch/catalogue.h"

namespace wavekiln::cli {

Result<> print_as_text(const DeviceFile& file, const Selection& selection);
Result<> print_as_json(const DeviceFile& file, const Selection& selection);

}  // namespace wavekiln::cli
