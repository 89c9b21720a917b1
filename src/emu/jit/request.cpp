#include "emu/jit/request.h"

#include <bitset>

#include "support/text.h"

namespace wavekiln::emu::jit {

static_assert(std::has_unique_object_representations_v<Operation> &&
              std::has_unique_object_representations_v<Outline> &&
              std::has_unique_object_representations_v<Request::Shape>);

// After the shape, each segment has its outline and the number of its operations. Each of those is
// followed by its names, which end with zeros.
std::string Request::encode() const {
  std::string bytes;
  const auto put = [&](const auto& value) {
    bytes += as_text(std::as_bytes(std::span(&value, 1)));
  };
  put(shape);
  for (const auto& [outline, operations, functions] : segments) {
    put(outline);
    put(operations.size());
    for (std::size_t index = 0; index < operations.size(); ++index) {
      put(operations[index]);
      for (const std::string_view name : functions[index]) bytes.append(name).push_back('\0');
    }
  }
  return bytes;
}

Request Request::decode(std::string_view bytes) {
  const auto take = [&]<class T>(T& value) {
    value = load<T>(bytes.data());
    bytes.remove_prefix(sizeof value);
  };
  Request request;
  take(request.shape);
  while (!bytes.empty()) {
    auto& [outline, operations, functions] = request.segments.emplace_back();
    std::size_t count = 0;
    take(outline);
    for (take(count); count > 0; --count) {
      take(operations.emplace_back());
      for (std::string_view& name : functions.emplace_back()) {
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
