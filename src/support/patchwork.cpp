#include "support/patchwork.h"

#include <algorithm>

namespace wavekiln {

Patchwork Patchwork::owning(Bytes bytes) {
  auto owner = std::make_shared<const Bytes>(std::move(bytes));
  Patchwork result(*owner);
  result.owned_.push_back(std::move(owner));
  return result;
}

void Patchwork::add(const Patchwork& more) { replace(size_, 0, more); }

void Patchwork::pad_to(std::uint64_t size) {
  static const Bytes& zeros = *new Bytes(1 << 16);
  while (size_ < size) {
    size_ += pieces_.emplace_back(zeros.data(), std::min(size - size_, zeros.size())).size();
  }
}

void Patchwork::replace(std::uint64_t offset, std::uint64_t size, const Patchwork& with) {
  const std::ptrdiff_t first = cut_at(offset);
  const std::ptrdiff_t last = cut_at(offset + size);
  pieces_.insert(pieces_.erase(pieces_.begin() + first, pieces_.begin() + last),
                 with.pieces_.begin(), with.pieces_.end());
  owned_.insert(owned_.end(), with.owned_.begin(), with.owned_.end());
  size_ += with.size_ - size;
}

Bytes Patchwork::joined() const {
  Bytes bytes;
  bytes.reserve(size_);
  for (const ByteView piece : pieces_) append(bytes, piece);
  return bytes;
}

std::ptrdiff_t Patchwork::cut_at(std::uint64_t offset) {
  auto piece = pieces_.begin();
  while (piece != pieces_.end() && offset >= piece->size()) offset -= piece++->size();
  if (piece != pieces_.end() && offset != 0) {
    const ByteView whole = *piece;
    *piece = whole.first(offset);
    piece = pieces_.insert(piece + 1, whole.subspan(offset));
  }
  return piece - pieces_.begin();
}

}  // namespace wavekiln
