#include "cli/npy.h"

#include <algorithm>

#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t length_at = magic.size() + 2;

// The text after a key's colon, to the end of the header.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

// What lies between the first character and the next `closer`.
std::string_view enclosed(std::string_view value, char closer) {
  return value.empty() ? value : value.substr(1, value.find(closer, 1) - 1);
}

const ElementType* type_named(std::string_view descriptor) {
  if (descriptor.find_first_of("<|=") != 0) return nullptr;
  const std::string_view code = descriptor.substr(1) == "b1" ? "u1" : descriptor.substr(1);
  const auto found = std::ranges::find(element_types(), code, &ElementType::numpy_name);
  return found != element_types().end() ? &*found : nullptr;
}

std::optional<std::vector<std::uint64_t>> parse_shape(std::string_view value) {
  if (!value.starts_with('(')) return std::nullopt;
  std::vector<std::uint64_t> shape;
  for (const std::string_view item : split(enclosed(value, ')'), ',')) {
    if (trim(item).empty()) continue;
    const auto extent = parse_number<std::uint64_t>(trim(item));
    if (!extent) return std::nullopt;
    shape.push_back(*extent);
  }
  return shape;
}

}  // namespace

Result<Array> read_npy(const std::string& path) {
  const auto refuse = [&](std::string_view problem,
                          std::string fix = "write it again with numpy.save") {
    return Diagnostic{Status::unreadable_input, "bad-npy", cat(quote(path), ' ', problem),
                      std::move(fix)};
  };
  const std::string contents = TRY(read_file(path));
  const std::string_view file = contents;
  if (!file.starts_with(magic) || file.size() < length_at + 4) return refuse("is not a .npy file");
  const bool is_version_1 = file[magic.size()] == 1;
  const std::size_t start = length_at + (is_version_1 ? 2 : 4);
  const std::size_t length =
      is_version_1 ? load<std::uint16_t>(&file[length_at]) : load<std::uint32_t>(&file[length_at]);
  if (!fits(start, length, file.size())) return refuse("is cut short");
  const std::string_view header = file.substr(start, length);
  const std::string_view elements = file.substr(start + length);

  const std::string_view descriptor = value_of(header, "descr");
  const auto shape = parse_shape(value_of(header, "shape"));
  if (descriptor.empty() || !shape) return refuse("has a damaged header");
  const std::string_view type_name = enclosed(descriptor, descriptor.front());
  const ElementType* type = type_named(type_name);
  if (type == nullptr) {
    return refuse(cat("holds elements of type ", quote(type_name.substr(0, 16))),
                  "convert it with astype to a little-endian integer or float type");
  }
  if (value_of(header, "fortran_order").starts_with("True") && shape->size() > 1) {
    return refuse("is in Fortran order", "save numpy.ascontiguousarray of it");
  }
  if (size_in_bytes(*type, *shape) != elements.size()) {
    return refuse(
        cat("has ", count_of(elements.size(), "byte"), " of data, which does not match its shape"));
  }
  return Array{type, *shape, to_bytes(as_bytes(elements))};
}

Result<> write_npy(const std::string& path, const Array& array) {
  std::string header = cat("{'descr': '", array.type->size == 1 ? '|' : '<', array.type->numpy_name,
                           "', 'fortran_order': False, 'shape': (");
  for (const std::uint64_t extent : array.shape) header += cat(extent, ", ");
  header += "), }";
  // The elements start at a multiple of 64.
  header.resize(align_up(length_at + 2 + header.size() + 1, 64) - length_at - 2, ' ');
  header.back() = '\n';

  Bytes file = to_bytes(as_bytes(magic));
  append_value<std::uint16_t>(file, 1);
  append_value<std::uint16_t>(file, header.size());
  append(file, as_bytes(header));
  append(file, array.bytes);
  return write_file(path, file);
}

}  // namespace wavekiln::cli
