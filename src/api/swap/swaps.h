#pragma once

#include <span>
#include <string>
#include <vector>

#include "support/file.h"
#include "support/patchwork.h"

namespace wavekiln {

struct Swap {
  std::string name;
  ByteView old_image;
  Patchwork new_image;
};

// The programs that this process starts find it through the environment, for as long as it lives.
class SwapTable {
 public:
  static Result<SwapTable> publish(std::span<const Swap> swaps);

  // The names of the images that no process has loaded.
  [[nodiscard]] std::vector<std::string> unused() const;

 private:
  Descriptor file_;
  std::vector<std::string> names_;
};

}  // namespace wavekiln
