// The two directions of the files that a run leaves for `compare`. One function template, given
// either, describes a file's layout.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "support/bytes.h"

namespace wavekiln::observe {

struct ArchiveWriter {
  Bytes bytes;

  void operator()(std::uint64_t number) { append_value(bytes, number); }
  void operator()(const std::string& text) { (*this)(as_bytes(text)); }
  void operator()(ByteView view) {
    (*this)(view.size());
    append(bytes, view);
  }
  void count(const auto& items) { (*this)(items.size()); }
  // Of items that hold no pointers.
  void plain(const auto& items) { (*this)(std::as_bytes(std::span(items))); }
};

struct ArchiveReader {
  ByteView& left;
  bool is_cut = false;

  ByteView take(std::uint64_t size) {
    is_cut |= size > left.size();
    return is_cut ? ByteView() : std::exchange(left, left.subspan(size)).first(size);
  }
  std::uint64_t number() {
    const ByteView bytes = take(sizeof(std::uint64_t));
    return is_cut ? 0 : load<std::uint64_t>(bytes.data());
  }

  void operator()(std::unsigned_integral auto& value) { value = number(); }
  void operator()(std::string& text) { text = as_text(take(number())); }
  void operator()(ByteView& view) { view = take(number()); }
  void count(auto& items) { items.resize(std::min(number(), left.size())); }
  void plain(auto& items) {
    const ByteView bytes = take(number());
    items.resize(bytes.size() / sizeof items[0]);
    const auto to = std::as_writable_bytes(std::span(items));
    std::ranges::copy(bytes.first(to.size()), to.begin());
  }
};

}  // namespace wavekiln::observe
