#include "formats/object/message_pack.h"

#include <utility>

namespace wavekiln {

void MessagePack::skip_unchecked() {
  std::size_t at = 0;
  std::uint64_t left = 1;
  for (; left > 0 && at < rest_.size() && is_sound_; --left) {
    const unsigned first = static_cast<unsigned char>(rest_[at++]);
    if (first < 0x80) continue;
    if (first < 0xa0) {
      left += (first & 15) << (first < 0x90 ? 1 : 0);
    } else if (first < 0xc0) {
      at += first & 31;
    } else {
      rest_.remove_prefix(std::exchange(at, 0) - 1);
      const llvm::msgpack::Object value = next_longer();
      if (value.Kind == Type::Array) left += value.Length;
      if (value.Kind == Type::Map) left += 2 * value.Length;
    }
  }
  is_sound_ = is_sound_ && left == 0 && at <= rest_.size();
  rest_.remove_prefix(std::min(at, rest_.size()));
}

llvm::msgpack::Object MessagePack::next_longer() {
  llvm::msgpack::Object value;
  if (!is_sound_ ||
      !llvm::expectedToOptional(llvm::msgpack::Reader(rest_).read(value)).value_or(false)) {
    is_sound_ = false;
    value.Kind = Type::Nil;
    return value;
  }
  // The Reader does not say how far it went. Each run of codes has a width that doubles.
  const unsigned code = static_cast<unsigned char>(rest_.front());
  const auto after = [&](unsigned narrowest_code, unsigned narrowest_bytes) {
    return rest_.data() + 1 + (narrowest_bytes << (code - narrowest_code));
  };
  is_plain_ = is_plain_ && value.Kind != Type::Extension;
  const char* end = rest_.data() + 1;
  switch (value.Kind) {
    case Type::String:
    case Type::Binary: end = value.Raw.end(); break;
    case Type::Extension: end = value.Extension.Bytes.end(); break;
    case Type::Float: end = after(0xca, 4); break;
    case Type::UInt: end = after(0xcc, 1); break;
    case Type::Int: end = code < 0xe0 ? after(0xd0, 1) : end; break;
    case Type::Array: end = after(0xdc, 2); break;
    case Type::Map: end = after(0xde, 2); break;
    default: break;
  }
  rest_.remove_prefix(end - rest_.data());
  return value;
}

}  // namespace wavekiln
