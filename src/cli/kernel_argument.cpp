#include "cli/kernel_argument.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "cli/command.h"
#include "cli/npy.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

Diagnostic bad_argument(std::string_view text, std::string_view problem) {
  return usage_error(
      cat("cannot make an argument from ", quote(text), ": ", problem),
      "write f32:3.5, 'f32[1024]:iota' or x.npy; `wavekiln launch --help` lists the forms");
}

void fill_randomly(Array& array, unsigned seed) {
  std::mt19937_64 random(seed);
  // No more bits than the type has, so that none rounds up to 1.
  const int bits = std::clamp(array.type->digits, 1, 24);
  const double unit = std::ldexp(1.0, -bits);
  for (std::size_t index = 0, count = array.count(); index < count; ++index) {
    const std::uint64_t value = random();
    array.type->set(array.at(index), array.type->is_float()
                                         ? static_cast<double>(value >> (64 - bits)) * unit
                                         : static_cast<long double>(value));
  }
}

Result<> fill(Array& array, std::string_view contents, std::string_view whole, unsigned seed) {
  if (contents == "random") {
    fill_randomly(array, seed);
    return {};
  }
  if (contents == "iota") {
    for (std::size_t index = 0; index < array.count(); ++index)
      array.type->set(array.at(index), index);
    return {};
  }
  const auto items = split(contents, ',');
  if (items.size() != 1 && items.size() != array.count()) {
    return bad_argument(
        whole, cat("it gives ", items.size(), " values for ", count_of(array.count(), "element")));
  }
  for (std::size_t index = 0; index < std::min(items.size(), array.count()); ++index) {
    if (!array.type->parse(trim(items[index]), array.at(index))) {
      return bad_argument(whole,
                          cat(quote(items[index]), " is not a value of type ", array.type->name));
    }
  }
  Bytes& bytes = array.bytes;
  for (std::size_t done = items.size() * array.type->size; done < bytes.size(); done *= 2)
    std::copy_n(bytes.data(), std::min(done, bytes.size() - done), bytes.data() + done);
  return {};
}

Result<std::vector<std::uint64_t>> parse_shape(std::string_view brackets, std::string_view whole) {
  if (!brackets.ends_with(']')) return bad_argument(whole, "its '[' is not closed");
  std::vector<std::uint64_t> shape;
  for (const std::string_view item : split(brackets.substr(1, brackets.size() - 2), 'x')) {
    const auto extent = parse_number<std::uint64_t>(item);
    if (!extent) return bad_argument(whole, cat(quote(item), " is not a number of elements"));
    shape.push_back(*extent);
  }
  return shape;
}

// Floats are rounded to the type, and integers of its size are its bits.
Result<Array> read_as(const ElementType& type, const std::string& path, std::string_view whole) {
  Array file = TRY(read_npy(path));
  if (!file.type->is_float()) {
    if (file.type->size != type.size)
      return bad_argument(whole, cat("the file holds ", file.type->name));
    file.type = &type;
    return file;
  }
  Array rounded{&type, file.shape, Bytes(file.count() * type.size)};
  for (std::size_t index = 0; index < file.count(); ++index)
    type.set(rounded.at(index), file.type->get(file.at(index)));
  return rounded;
}

Result<KernelArgument> read_argument(const std::string& text) {
  const std::size_t colon = text.find(':');
  const ElementType* type = find_element_type(text.substr(0, colon));
  if (type == nullptr || !type->travels_as_bits() || file_exists(text))
    return KernelArgument{TRY(read_npy(text)), true, text};
  const std::string path = text.substr(colon + 1);
  return KernelArgument{TRY(read_as(*type, path, text)), true, path};
}

}  // namespace

std::string KernelArgument::type() const {
  if (values.type->travels_as_bits()) return is_buffer ? "u8*" : "";
  if (is_buffer) return cat(values.type->name, '*');
  return is_raw ? "" : cat(values.type->name, values.count() > 1 ? "x" : "");
}

Result<KernelArgument> parse_kernel_argument(const std::string& text, unsigned seed) {
  if (text.ends_with(".npy")) return read_argument(text);

  const std::string_view whole = text == "null" ? std::string_view("u64:0") : text;
  const std::size_t colon = whole.find(':');
  const std::string_view head = whole.substr(0, colon);
  const std::string_view contents = colon == std::string_view::npos ? "0" : whole.substr(colon + 1);
  const std::string_view name = head.substr(0, head.find('['));
  const bool is_buffer = name != head;

  const ElementType* type = find_element_type(name);
  if (type == nullptr) return bad_argument(whole, "it does not start with a type");
  if (!is_buffer && colon == std::string_view::npos) return bad_argument(whole, "it has no value");

  Array array{type, {split(contents, ',').size()}};
  if (is_buffer) array.shape = TRY(parse_shape(head.substr(name.size()), whole));
  const auto size = size_in_bytes(*type, array.shape);
  if (!size) return bad_argument(whole, "it is larger than the limit of 4 GiB");
  array.bytes.resize(*size);
  TRY(fill(array, contents, whole, seed));
  return KernelArgument{std::move(array), is_buffer, "", contents.starts_with("0x")};
}

}  // namespace wavekiln::cli
