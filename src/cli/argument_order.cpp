#include "cli/argument_order.h"

#include <algorithm>

#include "cli/command.h"
#include "support/file.h"
#include "support/program.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

// "pad", "_pad3", "padding_0".
bool is_padding(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  name = name.substr(0, name.find_last_not_of("_0123456789") + 1);
  return name == "pad" || name == "padding";
}

KernelArgument raw_bytes(ByteView bytes) {
  return {.values = {find_element_type("u8"), {bytes.size()}, to_bytes(bytes)}, .is_raw = true};
}

std::string label_of(const KernelInfo& kernel, std::size_t index) {
  const std::string& name = kernel.parameters[index].name;
  return name.empty() ? cat(index) : quote(name);
}

Diagnostic unknown_parameter(const KernelInfo& kernel, const std::string& key) {
  Words known;
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
    if (!is_padding(kernel.parameters[index].name)) known.push_back(label_of(kernel, index));
  }
  return usage_error(key.empty() ? "an argument has no name, and its place is not known"
                                 : cat(quote(kernel.name), " has no parameter ", quote(key)),
                     cat("write each as NAME=VALUE, with one of ", join(known)));
}

}  // namespace

Result<KernelArgument> parse_named_argument(const std::string& text, unsigned seed) {
  const auto end = std::ranges::find_if(
      text, [](unsigned char it) { return std::isalnum(it) == 0 && it != '_'; });
  if (end == text.begin() || end == text.end() || *end != '=' || file_exists(text))
    return parse_kernel_argument(text, seed);
  KernelArgument argument = TRY(parse_kernel_argument({end + 1, text.end()}, seed));
  argument.name.assign(text.begin(), end);
  return argument;
}

std::size_t parameter_index(const KernelInfo& kernel, const std::string& key) {
  const auto named = std::ranges::find(kernel.parameters, key, &ParameterInfo::name);
  if (!key.empty() && named != kernel.parameters.end()) return named - kernel.parameters.begin();
  return parse_number<std::size_t>(key).value_or(SIZE_MAX);
}

Result<std::vector<KernelArgument>> in_order_of(const KernelInfo& kernel,
                                                std::vector<KernelArgument> given,
                                                const std::optional<ArgumentBlock>& block) {
  if (!block && std::ranges::all_of(given, &std::string::empty, &KernelArgument::name))
    return given;

  std::vector<KernelArgument> ordered(kernel.parameters.size());
  for (KernelArgument& argument : given) {
    const std::size_t index = parameter_index(kernel, argument.name);
    if (index >= ordered.size()) return unknown_parameter(kernel, argument.name);
    if (ordered[index].values.type != nullptr)
      return usage_error(cat("parameter ", label_of(kernel, index), " is given twice"),
                         "leave one out");
    ordered[index] = std::move(argument);
  }

  Words missing;
  for (std::size_t index = 0; index < ordered.size(); ++index) {
    const ParameterInfo& parameter = kernel.parameters[index];
    if (ordered[index].values.type != nullptr) continue;
    if (block && (!parameter.is_pointer || block->has_valid_pointers) &&
        fits(parameter.offset, parameter.size, block->bytes.size())) {
      ordered[index] = raw_bytes(as_bytes(block->bytes).subspan(parameter.offset, parameter.size));
    } else if (is_padding(parameter.name)) {
      ordered[index] = raw_bytes(Bytes(parameter.size));
    } else {
      missing.push_back(label_of(kernel, index));
    }
  }
  if (missing.empty()) return ordered;
  return usage_error(cat(quote(kernel.name), " was given nothing for ", join(missing)),
                     "add --arg NAME=VALUE for each; a pointer never comes from --arg-block");
}

}  // namespace wavekiln::cli
