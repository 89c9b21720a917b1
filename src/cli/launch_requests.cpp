#include "cli/launch_requests.h"

#include <algorithm>

#include "cli/argument_order.h"
#include "cli/npy.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

std::string value_in(const std::string& text) { return text.substr(text.find('=') + 1); }

}  // namespace

void LaunchRequests::describe(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--print", "ARG", &prints_,
        "Print a buffer afterwards; ARG is its name or its number from 0"},
       {"--save", "ARG=FILE.npy", &saves_, "Write a buffer afterwards"},
       {"--expect", "ARG=BUFFER", &expectations_, "Fail unless a buffer ends up like this one"},
       {"--tolerance", "T", &tolerance,
        "Let --expect or --replay differ by T * max(1, |expected|) (default 0)"}});
}

std::vector<std::string> LaunchRequests::inputs() const {
  std::vector<std::string> files;
  for (const std::string& text : expectations_) {
    const std::string value = value_in(text);
    files.insert(files.end(), {value, value.substr(value.find(':') + 1)});
  }
  return files;
}

std::vector<std::string> LaunchRequests::outputs() const {
  std::vector<std::string> files;
  std::ranges::transform(saves_, std::back_inserter(files), value_in);
  return files;
}

Result<LaunchRequests::Request> LaunchRequests::parse(Request::Kind kind, const std::string& text,
                                                      const KernelInfo& kernel,
                                                      const Buffers& buffers) {
  const std::size_t equals = kind == Request::Kind::print ? text.size() : text.find('=');
  if (equals == std::string::npos)
    return usage_error(cat(quote(text), " has no '='"), "write 2=result.npy or y=result.npy");
  const std::string key = text.substr(0, equals);
  const std::size_t index = parameter_index(kernel, key);
  const Array* buffer = TRY(buffers(index));
  if (buffer == nullptr) {
    return usage_error(cat(quote(key), " is not a buffer argument of ", quote(kernel.name)),
                       "give its name in the kernel, or its number counting from 0");
  }
  const bool has_name = index < kernel.parameters.size() && kernel.parameters[index].name == key;
  Request request{kind, index, has_name ? key : "arg" + key, value_in(text)};
  if (kind != Request::Kind::expect) return request;
  request.expected = TRY(parse_kernel_argument(request.value, index)).values;
  if (request.expected.count() == buffer->count()) return request;
  return usage_error(cat(request.label, " has ", count_of(buffer->count(), "element"), ", but ",
                         quote(request.value), " has ", request.expected.count()),
                     "expect a buffer of the same length");
}

Result<> LaunchRequests::resolve(const KernelInfo& kernel, const Buffers& buffers) {
  using enum Request::Kind;
  for (const auto& [kind, texts] :
       {std::pair{print, &prints_}, {save, &saves_}, {expect, &expectations_}}) {
    for (const std::string& text : *texts)
      requests_.push_back(TRY(parse(kind, text, kernel, buffers)));
  }
  return {};
}

Result<> LaunchRequests::compare(const Request& request, const Array& got) const {
  const Array& expected = request.expected;
  if (const auto index = first_difference(got, expected, tolerance)) {
    return Diagnostic{Status::kernel_fault, "wrong-result",
                      cat(request.label, '[', *index, "] is ", got.type->format(got.at(*index)),
                          ", but ", expected.type->format(expected.at(*index)), " was expected"),
                      "correct the kernel, or allow for rounding with --tolerance"};
  }
  print(cat(request.label, " matches"));
  return {};
}

Result<> LaunchRequests::carry_out(const Buffers& buffers) const {
  for (const Request& request : requests_) {
    const Array& values = *TRY(buffers(request.parameter));
    switch (request.kind) {
      case Request::Kind::print: print(cat(request.label, " = ", values.to_string())); break;
      case Request::Kind::save: TRY(write_npy(request.value, values)); break;
      case Request::Kind::expect: TRY(compare(request, values)); break;
    }
  }
  return {};
}

}  // namespace wavekiln::cli
