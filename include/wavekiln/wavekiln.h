// The whole public API.
#pragma once

#include "wavekiln/compile.h"  // IWYU pragma: export
#include "wavekiln/result.h"   // IWYU pragma: export
#include "wavekiln/runtime.h"  // IWYU pragma: export
#include "wavekiln/version.h"  // IWYU pragma: export
