#include "emu/jit/request.h"

#include <bitset>

#include "support/text.h"

namespace wavekiln::emu::jit {

static_assert(std::has_unique_object_representations_v<Operation> &&
              std::has_unique_object_representations_v<Request::Shape>);

// The shape, and then each operation with its function's name and a zero.
std::string Request::encode() const {
  const auto bytes_of = [](const auto& value) {
    return as_text(std::as_bytes(std::span(&value, 1)));
  };
  std::string bytes(bytes_of(shape));
  for (std::size_t index = 0; index < operations.size(); ++index)
    bytes.append(bytes_of(operations[index])).append(functions[index]).push_back('\0');
  return bytes;
}

Request Request::decode(std::string_view bytes) {
  Request request{load<Shape>(bytes.data())};
  for (bytes.remove_prefix(sizeof(Shape)); !bytes.empty();) {
    request.operations.push_back(load<Operation>(bytes.data()));
    bytes.remove_prefix(sizeof(Operation));
    request.functions.push_back(bytes.substr(0, bytes.find('\0')));
    bytes.remove_prefix(request.functions.back().size() + 1);
  }
  return request;
}

std::vector<Row> overwritten_inputs(std::span<const Operation> operations) {
  std::vector<Row> found;
  std::bitset<row::count> read;
  std::bitset<row::count> written;
  for (const Operation& operation : operations) {
    operation.for_each_read([&](Place place) {
      for (unsigned row = place.first; place.is_vgpr() && row < place.end(); ++row) read.set(row);
    });
    const Place dst = operation.dst;
    for (unsigned row = dst.first; dst.is_vgpr() && row < dst.end(); ++row) {
      if (read[row] && !written[row]) found.push_back(row);
      written.set(row);
    }
  }
  return found;
}

}  // namespace wavekiln::emu::jit
