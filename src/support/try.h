#pragma once

#include <utility>

#include "wavekiln/result.h"

// Gives the value of a Result, or returns its error from the enclosing function.
#define TRY(...) WAVEKILN_TRY_NUMBERED(__COUNTER__, __VA_ARGS__)

// Each use has a variable of its own, so that uses can nest.
#define WAVEKILN_TRY_NUMBERED(number, ...) WAVEKILN_TRY(number, __VA_ARGS__)
#define WAVEKILN_TRY(number, ...)                       \
  ({                                                    \
    auto&& tried_##number = (__VA_ARGS__);              \
    if (!tried_##number) return tried_##number.error(); \
    std::move(tried_##number).value();                  \
  })
