#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "wavekiln/result.h"

namespace wavekiln {

// That the call failed in this way, and said `text` among other things.
template <class T>
testing::AssertionResult fails(const Result<T>& result, Status status, std::string_view rule,
                               std::string_view text = "") {
  if (result) return testing::AssertionFailure() << "it succeeded";
  const Diagnostic& error = result.error();
  if (error.status == status && (rule.empty() || error.rule == rule) &&
      error.to_string().find(text) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "status " << static_cast<int>(error.status) << ", " << error.to_string();
}

}  // namespace wavekiln
