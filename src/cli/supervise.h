#pragma once

#include <functional>

#include "wavekiln/result.h"

namespace wavekiln::cli {

// Splits the process, and returns only in the child. The parent waits, gives the child's status to
// `conclude`, and exits with what that returns. So a program that crashes is still judged.
//
// No other thread may be running.
Result<> go_on_supervised(const std::function<Result<int>(int status)>& conclude);

}  // namespace wavekiln::cli
