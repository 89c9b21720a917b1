#pragma once

#include <map>

#include "diagnose/code/graph.h"

namespace wavekiln::code {

// How many registers hold a value that may still be read, before each instruction. A write counts
// as replacing the whole value, whatever EXEC is.
std::map<Place, RegisterCounts> live_registers(const Graph& graph);

}  // namespace wavekiln::code
