#include "emu/jit/request.h"

#include "support/text.h"

namespace wavekiln::emu::jit {

static_assert(std::has_unique_object_representations_v<Operation> &&
              std::has_unique_object_representations_v<Outline> &&
              std::has_unique_object_representations_v<Request::Shape>);

// After the shape and the region, each segment has its outline and its lists. A list begins with
// its length, but for the last, whose names end with zeros.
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
  put_list(region.ways);
  put_list(region.rows_in);
  put_list(region.rows_out);
  put_list(region.slots_out);
  put(region.packed_lanes);
  for (const Recipe& segment : segments) {
    put(segment.outline);
    put_list(segment.operations);
    put_list(segment.patterns);
    put_list(segment.steady_slots);
    put_list(segment.overwritten_inputs);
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
  take_list(request.region.ways);
  take_list(request.region.rows_in);
  take_list(request.region.rows_out);
  take_list(request.region.slots_out);
  take(request.region.packed_lanes);
  while (!bytes.empty()) {
    Recipe& segment = request.segments.emplace_back();
    take(segment.outline);
    take_list(segment.operations);
    take_list(segment.patterns);
    take_list(segment.steady_slots);
    take_list(segment.overwritten_inputs);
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

}  // namespace wavekiln::emu::jit
