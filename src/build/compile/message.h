// Jobs and outcomes as bytes, for the worker's socket and for the cache. Both ends are always the
// same build of wavekiln, so the format has no version.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "build/compile/job.h"

namespace wavekiln {

std::string encode(Job job);
std::string encode(Outcome outcome);
std::optional<Job> decode_job(std::string_view bytes);
std::optional<Outcome> decode_outcome(std::string_view bytes);

}  // namespace wavekiln
