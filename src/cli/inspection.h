// The two forms of what `inspect` prints.
#pragma once

#include "cli/nvidia_file.h"
#include "patch/catalogue.h"

namespace wavekiln::cli {

Result<> print_as_text(const DeviceFile& file, const Selection& selection);
Result<> print_as_json(const DeviceFile& file, const Selection& selection);
void print_as_text(const NvidiaFile& file, bool with_details);
void print_as_json(const NvidiaFile& file);

}  // namespace wavekiln::cli
