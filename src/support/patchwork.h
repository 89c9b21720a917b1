#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "support/bytes.h"

namespace wavekiln {

// Bytes that are pieced together from others without copying them, so that changing a little of a
// large file takes little memory. What is added as a view has to outlive it.
class Patchwork {
 public:
  Patchwork() = default;
  explicit Patchwork(ByteView bytes) : pieces_{bytes}, size_(bytes.size()) {}
  static Patchwork owning(Bytes bytes);

  void add(const Patchwork& more);
  // Makes bytes that were added as a view live as long as this does.
  void keep(std::shared_ptr<const Bytes> bytes) { owned_.push_back(std::move(bytes)); }
  // With zeros.
  void pad_to(std::uint64_t size);
  // The range has to be within the present size.
  void replace(std::uint64_t offset, std::uint64_t size, const Patchwork& with);

  template <class T>
  void overwrite(std::uint64_t offset, const T& value) {
    replace(offset, sizeof value, owning(to_bytes(std::as_bytes(std::span(&value, 1)))));
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::span<const ByteView> pieces() const { return pieces_; }
  [[nodiscard]] Bytes joined() const;

 private:
  // Makes a piece start at the offset, and gives that piece's number.
  std::ptrdiff_t cut_at(std::uint64_t offset);

  std::vector<ByteView> pieces_;
  std::vector<std::shared_ptr<const Bytes>> owned_;
  std::uint64_t size_ = 0;
};

}  // namespace wavekiln
