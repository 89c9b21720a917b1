// What `inspect` prints for people.
#pragma once

#include "edit/inspect/catalogue.h"
#include "edit/inspect/nvidia_file.h"

namespace wavekiln::cli {

Result<> print_as_text(const DeviceFile& file, const Selection& selection);
void print_as_text(const NvidiaFile& file, bool with_details);

}  // namespace wavekiln::cli
