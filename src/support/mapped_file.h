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
  // For what was just made in memory.
  static MappedFile holding(Bytes bytes) {
    const auto owner = std::make_shared<const Bytes>(std::move(bytes));
    return {owner, *owner, /*is_mapped=*/false};
  }

  [[nodiscard]] ByteView bytes() const { return bytes_; }
  // Gives back the memory that reading a part took. It can still be read again.
  void release(ByteView part) const;

 private:
  MappedFile(std::shared_ptr<const void> owner, ByteView bytes, bool is_mapped)
      : owner_(std::move(owner)), bytes_(bytes), is_mapped_(is_mapped) {}

  std::shared_ptr<const void> owner_;
  ByteView bytes_;
  bool is_mapped_;
};

}  // namespace wavekiln
