#include "build/compile/message.h"

#include <type_traits>

#include "support/bytes.h"
#include "support/file.h"

namespace wavekiln {
namespace {

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <class T>
concept Record = requires(T& record) { fields(record); };

struct Writer {
  std::string bytes;

  void write(Number auto value) {
    const auto wide = static_cast<std::uint64_t>(value);
    bytes += as_text(std::as_bytes(std::span(&wide, 1)));
  }
  void write(std::string& text) {
    write(text.size());
    bytes += text;
  }
  template <class T>
  void write(std::vector<T>& items) {
    write(items.size());
    for (T& item : items) write(item);
  }
  template <class T>
  void write(std::optional<T>& item) {
    write(item.has_value());
    if (item) write(*item);
  }
  void write(Record auto& record) {
    std::apply([&](auto&... field) { (write(field), ...); }, fields(record));
  }
};

struct Reader {
  std::string_view rest;
  bool failed = false;

  std::string_view take(std::uint64_t size) {
    failed = failed || size > rest.size();
    if (failed) return {};
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  }
  std::uint64_t number() {
    const std::string_view bytes = take(sizeof(std::uint64_t));
    return failed ? 0 : load<std::uint64_t>(&bytes.front());
  }

  template <Number T>
  void read(T& value) {
    value = static_cast<T>(number());
  }
  void read(std::string& text) { text = take(number()); }
  template <class T>
  void read(std::vector<T>& items) {
    for (std::uint64_t count = number(); count > 0 && !failed; --count) read(items.emplace_back());
  }
  template <class T>
  void read(std::optional<T>& item) {
    if (number() != 0) read(item.emplace());
  }
  void read(Record auto& record) {
    std::apply([&](auto&... field) { (read(field), ...); }, fields(record));
  }
};

std::string encode_value(auto& value) {
  Writer writer;
  writer.write(value);
  return std::move(writer.bytes);
}

template <class T>
std::optional<T> decode_value(std::string_view bytes) {
  Reader reader{bytes};
  T value{};
  reader.read(value);
  if (reader.failed || !reader.rest.empty()) return std::nullopt;
  return value;
}

}  // namespace

std::string encode(Job job) { return encode_value(job); }
std::string encode(Outcome outcome) { return encode_value(outcome); }
std::optional<Job> decode_job(std::string_view bytes) { return decode_value<Job>(bytes); }
std::optional<Outcome> decode_outcome(std::string_view bytes) {
  return decode_value<Outcome>(bytes);
}

}  // namespace wavekiln
