#pragma once

#include <memory>
#include <string>

#include "support/bytes.h"
#include "wavekiln/result.h"

namespace wavekiln {

// A file's bytes, which cost memory only where they are read. Copies share them.
class MappedFile {
 public:
  static Result<MappedFile> open(const std::string& path);

  [[nodiscard]] ByteView bytes() const { return bytes_; }

 private:
  MappedFile(std::shared_ptr<const void> owner, ByteView bytes)
      : owner_(std::move(owner)), bytes_(bytes) {}

  std::shared_ptr<const void> owner_;
  ByteView bytes_;
};

}  // namespace wavekiln
