#include "runtime/backends/emu/printf.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "support/bytes.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

template <class T>
std::string printed(const std::string& specification, T value) {
  std::string text(std::max(std::snprintf(nullptr, 0, specification.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
  return text;
}

// Takes each conversion apart and builds a new one, so the host's printf sees only what is safe.
class Formatter {
 public:
  explicit Formatter(std::span<const u64> words) : words_(words), format_(next_string()) {}

  std::string run() {
    std::string text;
    while (true) {
      text += take(format_.find('%'));
      if (take(1).empty()) return text;
      if (format_.starts_with('%')) {
        text += take(1);
      } else if (words_.empty()) {
        return text;
      } else {
        text += convert();
      }
    }
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = format_.substr(0, size);
    format_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_all_of(const char* set) { return take(format_.find_first_not_of(set)); }

  u64 next_word() { return words_.empty() ? 0 : std::exchange(words_, words_.subspan(1)).front(); }

  std::string_view next_string() {
    std::string_view text = as_text(std::as_bytes(words_));
    text = text.substr(0, text.find('\0'));
    words_ = words_.subspan(std::min(text.size() / sizeof(u64) + 1, words_.size()));
    return text;
  }

  // A width or a precision.
  std::string amount() {
    if (!format_.starts_with('*')) return std::string(take_all_of("0123456789"));
    take(1);
    return cat(static_cast<i32>(next_word()));
  }

  std::string convert() {
    std::string start = cat('%', take_all_of("-+ #0"));
    start += amount();
    if (format_.starts_with('.')) {
      take(1);
      if (const std::string precision = amount(); !precision.starts_with('-'))
        start += '.' + precision;
    }
    const std::string_view length = take_all_of("hljztL");
    const char kind = format_.empty() ? '?' : take(1).front();

    if (kind == 's') return printed(start + kind, std::string(next_string()).c_str());
    const u64 word = next_word();
    if (is_one_of(kind, "fFeEgGaA")) return printed(start + kind, from_bits<f64>(word));
    if (kind == 'p') return printed(start + kind, from_bits<const void*>(word));
    if (kind == 'c') return printed(start + kind, from_bits<int>(word));
    if (!is_one_of(kind, "diouxX")) return "";
    if (length.empty() || length == "h" || length == "hh") {
      return printed(cat(start, length, kind), from_bits<int>(word));
    }
    return printed(cat(start, 'l', kind), word);
  }

  std::span<const u64> words_;
  std::string_view format_;
};

}  // namespace

std::string format_printf(std::span<const u64> words) { return Formatter(words).run(); }

}  // namespace wavekiln::emu
