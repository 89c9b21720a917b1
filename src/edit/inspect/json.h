#pragma once

#include <functional>

#include "edit/inspect/catalogue.h"

namespace wavekiln {

// Takes the text a part at a time.
using JsonSink = std::function<void(std::string_view)>;

// What `inspect --json` prints. After a failure the text is left open, so that nothing takes it for
// the whole.
Result<> inspect_as_json(const std::string& path, const Filter& filter, const JsonSink& sink);

}  // namespace wavekiln
