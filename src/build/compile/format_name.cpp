#include "build/compile/format_name.h"

#include "support/text.h"

namespace wavekiln {

Result<Format> parse_format(std::string_view name) {
  constexpr std::pair<std::string_view, Format> formats[] = {
      {"bin", Format::bin},    {"isa", Format::isa},       {"llvm", Format::llvm},
      {"obj", Format::object}, {"fatbin", Format::fatbin}, {"exe", Format::exe}};
  for (const auto& [known, format] : formats) {
    if (name == known) return format;
  }
  return Diagnostic{Status::invalid_argument, "usage", cat("there is no format ", quote(name)),
                    "use bin, isa, llvm, obj, fatbin or exe"};
}

}  // namespace wavekiln
