// The facts about a handle as JSON, so that the C interface needs no struct that could not grow.
#pragma once

#include "wavekiln/runtime.h"

namespace wavekiln {

std::string json_of(const Device& device);
std::string json_of(const Module& module);
std::string json_of(const Kernel& kernel);

}  // namespace wavekiln
