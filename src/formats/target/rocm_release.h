// Which ROCm release first loads what. Each answer is a lower bound: a release that loads the code
// for a processor need not support its cards.
#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "formats/target/processor.h"
#include "wavekiln/result.h"

namespace wavekiln {

struct RocmRelease {
  unsigned major = 0, minor = 0;

  // "6", "6.2" or "6.2.4".
  static Result<RocmRelease> parse(std::string_view text);

  static RocmRelease first_for(const Processor& processor);
  static RocmRelease first_for_code_object(int version);
  static RocmRelease first_for_compressed_bundle(int version);

  [[nodiscard]] std::string to_string() const;
  auto operator<=>(const RocmRelease&) const = default;
};

}  // namespace wavekiln
