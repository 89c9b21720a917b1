#include "api/c/options.h"

#include "build/compile/format_name.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

struct Option {
  explicit Option(std::string_view text)
      : whole(text),
        key(text.substr(0, text.find('='))),
        value(text.substr(std::min(key.size() + 1, text.size()))) {}

  [[nodiscard]] Diagnostic refusal(std::string fix) const {
    return {Status::invalid_argument, "bad-option", cat("cannot use the option ", quote(whole)),
            std::move(fix)};
  }

  std::string_view whole;
  std::string_view key;
  std::string value;
  std::optional<int> number = parse_number<int>(value);
};

Result<> apply(const Option& option, CompileOptions& to) {
  const auto& [whole, key, value, number] = option;
  if (key == "target") {
    to.more_targets.push_back(value);
  } else if (key == "kernel") {
    to.kernels.push_back(value);
  } else if (key == "mllvm") {
    to.llvm_flags.push_back(value);
  } else if (key == "hip-flag") {
    to.hip_flags.push_back(value);
  } else if (key == "format") {
    to.format = TRY(parse_format(value));
  } else if (key == "O" && number) {
    to.opt_level = *number;
  } else if (key == "code-object-version" && number) {
    to.code_object_version = *number;
  } else if (key == "cache" && number) {
    to.use_cache = *number != 0;
  } else {
    return option.refusal(
        "write target=, kernel=, mllvm=, hip-flag= or format=, or a number after O=, "
        "code-object-version= or cache=");
  }
  return {};
}

Result<> apply(const Option& option, observe::Options& to) {
  const auto& [whole, key, value, number] = option;
  if (key == "ignore") {
    to.ignored += cat(to.ignored.empty() ? "" : "\n", value);
  } else if (key == "check" && number) {
    to.checks = *number != 0;
  } else if (key == "profile" && number) {
    to.profiles = *number != 0;
  } else if (key == "profile-only" && number) {
    to.runs_only_sample = *number != 0;
  } else if (key == "cold" && number) {
    to.has_cold_caches = *number != 0;
  } else {
    return option.refusal(
        "write ignore=, or a number after check=, profile=, profile-only= or cold=");
  }
  return {};
}

template <class Options>
Result<Options> options_from(const char* const* words) {
  Options options;
  for (; words != nullptr && *words != nullptr; ++words) TRY(apply(Option(*words), options));
  return options;
}

}  // namespace

Result<CompileOptions> compile_options_from(const char* const* words) {
  return options_from<CompileOptions>(words);
}

Result<observe::Options> watch_options_from(const char* const* words) {
  auto options = TRY(options_from<observe::Options>(words));
  options.profiles |= options.runs_only_sample;
  const auto refuse = [](std::string message) {
    return Diagnostic{Status::invalid_argument, "bad-option", std::move(message),
                      "choose check, profile or both; profile-only goes alone"};
  };
  if (!options.checks && !options.ignored.empty()) return refuse("ignore needs check");
  if (!options.profiles && options.has_cold_caches) return refuse("cold needs profile");
  if (!options.checks && !options.profiles) return refuse("there is nothing to watch for");
  if (options.checks && options.runs_only_sample) return refuse("a sample cannot be checked");
  return options;
}

}  // namespace wavekiln
