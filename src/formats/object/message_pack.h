// A cursor over MessagePack. LLVM's Document builds a tree of maps, which is ten times too slow for
// a library with a hundred thousand kernels. Even its Reader is left only the rarer encodings.
#pragma once

#include <llvm/BinaryFormat/MsgPackReader.h>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace wavekiln {

// Each call consumes one whole value. One of another type than was asked for reads as empty.
class MessagePack {
 public:
  using Type = llvm::msgpack::Type;

  explicit MessagePack(ByteView bytes) : rest_(as_text(bytes)) {}

  // False after damage, or a key that is a map or an array, on which LLVM's Document is undefined.
  [[nodiscard]] bool is_sound() const { return is_sound_; }

  // Whether the keys of each map were strings in order, and no value was an extension. LLVM's
  // Document can read all such text, but refuses some other, as when a key is there twice.
  [[nodiscard]] bool is_plain() const { return is_plain_; }

  // `visit(key)` has to consume the value.
  void map(auto visit) {
    const llvm::msgpack::Object head = next();
    if (head.Kind != Type::Map) return skip_rest_of(head);
    std::string_view last;
    for (std::size_t left = head.Length; left > 0 && is_sound_; --left) visit(key_after(last));
  }

  void array(auto visit) {
    const llvm::msgpack::Object head = next();
    if (head.Kind != Type::Array) return skip_rest_of(head);
    for (std::size_t left = head.Length; left > 0 && is_sound_; --left) visit();
  }

  // `read(item)` has to consume one value.
  template <class T>
  void array_into(std::vector<T>& items, auto read) {
    const llvm::msgpack::Object head = next();
    if (head.Kind != Type::Array) return skip_rest_of(head);
    items.reserve(std::min<std::size_t>(head.Length, 1024));
    for (std::size_t left = head.Length; left > 0 && is_sound_; --left) read(items.emplace_back());
  }

  std::string_view text() {
    const llvm::msgpack::Object value = whole();
    return value.Kind == Type::String ? value.Raw : "";
  }

  std::uint32_t number() {
    const llvm::msgpack::Object value = whole();
    if (value.Kind == Type::Boolean) return value.Bool ? 1 : 0;
    if (value.Kind == Type::Int) return std::min<std::uint64_t>(value.Int, UINT32_MAX);
    return value.Kind == Type::UInt ? std::min<std::uint64_t>(value.UInt, UINT32_MAX) : 0;
  }

  void skip() { whole(); }

  // Faster, since it checks neither keys nor nesting.
  void skip_unchecked();

  // Only the head of a map or an array: its items are the values that follow.
  [[gnu::always_inline]] llvm::msgpack::Object next() {
    const unsigned first = rest_.empty() ? 0xff : static_cast<unsigned char>(rest_.front());
    // Below 0xc0, one byte holds both the type and a small number or length.
    if (first >= 0xc0 || (first >= 0xa0 && first - 0xa0 >= rest_.size())) return next_longer();
    rest_.remove_prefix(1);
    llvm::msgpack::Object value;
    if (first >= 0xa0) {
      value.Kind = Type::String;
      value.Raw = rest_.substr(0, first - 0xa0);
      rest_.remove_prefix(value.Raw.size());
    } else if (first >= 0x80) {
      value.Kind = first >= 0x90 ? Type::Array : Type::Map;
      value.Length = first & 15;
    } else {
      value.Kind = Type::UInt;
      value.UInt = first;
    }
    return value;
  }

  static constexpr unsigned deepest_nesting = 64;

 private:
  // Empty if it is no string. Tensile has keys that are numbers.
  std::string_view key_after(std::string_view& last) {
    const llvm::msgpack::Object value = next();
    is_sound_ = is_sound_ && value.Kind != Type::Map && value.Kind != Type::Array;
    const std::string_view key = value.Kind == Type::String ? value.Raw : "";
    is_plain_ = is_plain_ && key > last;
    return last = key;
  }

  llvm::msgpack::Object next_longer();

  [[gnu::always_inline]] llvm::msgpack::Object whole() {
    const llvm::msgpack::Object head = next();
    if (head.Kind == Type::Map || head.Kind == Type::Array) skip_rest_of(head);
    return head;
  }

  void skip_rest_of(const llvm::msgpack::Object& head) {
    if (head.Kind != Type::Map && head.Kind != Type::Array) return;
    if (++depth_ > deepest_nesting) is_sound_ = false;
    std::string_view last;
    for (std::size_t left = head.Length; left > 0 && is_sound_; --left) {
      if (head.Kind == Type::Map) key_after(last);
      skip();
    }
    --depth_;
  }

  std::string_view rest_;
  unsigned depth_ = 0;
  bool is_sound_ = true;
  bool is_plain_ = true;
};

}  // namespace wavekiln
