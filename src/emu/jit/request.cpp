#include "emu/jit/request.h"

#include <bitset>

#include "support/text.h"

namespace wavekiln::emu::jit {

static_assert(std::has_unique_object_representations_v<Operation> &&
              std::has_unique_object_representations_v<Outline> &&
              std::has_unique_object_representations_v<Request::Shape>);

// After the shape, each segment has its outline and its lists. A list begins with its length, but
// for the last, whose names end with zeros.
std::string Request::encode() const {
  std::string bytes;
  const auto put = [&](const auto& value) {
    bytes += as_text(std::as_bytes(std::span(&value, 1)));
  };
  const auto put_list = [&](const auto& list) {
    put(list.size());
    bytes += as_text(std::as_bytes(std::span(list)));
  };
  put(shape);
  for (const Recipe& segment : segments) {
    put(segment.outline);
    put_list(segment.operations);
    put_list(segment.patterns);
    put_list(segment.steady_slots);
    for (const Recipe::Names& names : segment.functions) {
      for (const std::string_view name : names) bytes.append(name).push_back('\0');
    }
  }
  return bytes;
}

Request Request::decode(std::string_view bytes) {
  const auto take = [&]<class T>(T& value) {
    value = load<T>(bytes.data());
    bytes.remove_prefix(sizeof value);
  };
  const auto take_list = [&](auto& list) {
    std::size_t count = 0;
    for (take(count); count > 0; --count) take(list.emplace_back());
  };
  Request request;
  take(request.shape);
  while (!bytes.empty()) {
    Recipe& segment = request.segments.emplace_back();
    take(segment.outline);
    take_list(segment.operations);
    take_list(segment.patterns);
    take_list(segment.steady_slots);
    segment.functions.resize(segment.operations.size());
    for (Recipe::Names& names : segment.functions) {
      for (std::string_view& name : names) {
        name = bytes.substr(0, bytes.find('\0'));
        bytes.remove_prefix(name.size() + 1);
      }
    }
  }
  return request;
}

std::vector<Row> overwritten_inputs(const Outline& outline, std::span<const Operation> operations) {
  std::vector<Row> found;
  std::bitset<row::count> read;
  std::bitset<row::count> written;
  for (const Operation& operation : operations) {
    operation.for_each_read([&](Place place) {
      for (unsigned row = place.first; place.is_vgpr() && row < place.end(); ++row) read.set(row);
    });
    const Place dst = operation.dst;
    for (unsigned row = dst.first; dst.is_vgpr() && row < dst.end(); ++row) {
      if (read[row] && !written[row] && outline.live.has_row(row)) found.push_back(row);
      written.set(row);
    }
  }
  return found;
}

}  // namespace wavekiln::emu::jit
