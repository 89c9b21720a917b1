#include "cli/statistics_text.h"

#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

#include "formats/object/names.h"
#include "observe/statistics.h"
#include "support/text.h"

namespace wavekiln::cli {
namespace {

using llvm::json::Object;

constexpr std::size_t most_hot = 10;

std::int64_t number(const Object& object, llvm::StringRef key) {
  return object.getInteger(key).value_or(0);
}

std::string percent(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? "-" : cat((100 * part + whole / 2) / whole, '%');
}

std::string lane_use(const Object& counts) {
  return percent(number(counts, "active_lanes"), number(counts, "lanes"));
}

// How many times the least it is.
std::string excess(const Object& counts, const std::string& key) {
  const std::int64_t least = number(counts, "least_" + key);
  if (least == 0) return "-";
  return llvm::formatv("{0:F1}x",
                       static_cast<double>(number(counts, key)) / static_cast<double>(least));
}

std::string mix_of(const Object& kernel) {
  std::vector<std::pair<std::int64_t, std::string>> kinds;
  for (const auto& [kind, count] : *kernel.getObject("mix")) {
    if (const std::int64_t executions = count.getAsInteger().value_or(0); executions > 0)
      kinds.emplace_back(-executions, replace_all(kind.str(), "_", " "));
  }
  std::ranges::sort(kinds);
  std::vector<std::string> parts;
  for (const auto& [executions, kind] : kinds)
    parts.push_back(cat(percent(-executions, number(kernel, "executions")), ' ', kind));
  return join(parts);
}

// Each LDS cycle and each line of memory weighs as much as an instruction.
std::string hot_instructions(const Object& kernel) {
  std::vector<const Object*> all;
  for (const auto& instruction : *kernel.getArray("instructions"))
    all.push_back(instruction.getAsObject());
  std::ranges::sort(all, {}, [](const Object* one) {
    return std::pair(
        -number(*one, "executions") - number(*one, "lds_cycles") - number(*one, "lines"), one);
  });
  all.resize(std::min(all.size(), most_hot));

  constexpr const char* row = "\n  {0,12} {1,6} {2,6} {3,6}  {4}";
  std::string text =
      llvm::formatv(row, "executions", "lanes", "LDS", "lines", "hottest instructions");
  for (const Object* one : all) {
    std::string name = one->getString("instruction").value_or("").str();
    if (const auto file = one->getString("file"))
      name += cat("  (", printable(*file), ':', number(*one, "line"), ')');
    text += llvm::formatv(row, number(*one, "executions"), lane_use(*one),
                          excess(*one, "lds_cycles"), excess(*one, "lines"), name);
  }
  return text;
}

}  // namespace

std::string statistics_text(const Object& kernel) {
  const auto count = [&](llvm::StringRef key) { return number(kernel, key); };
  std::string text =
      cat("kernel ", quote(demangled(kernel.getString("kernel").value_or(""))), ": ",
          count("launches"), count("launches") == 1 ? " launch, " : " launches, ",
          count_of(count("waves"), "wave"), ", ", count_of(count("executions"), "instruction"),
          "\n  instruction mix: ", mix_of(kernel), "\n  lane use: ", lane_use(kernel));
  if (count("lds_cycles") > 0) {
    text += cat("\n  LDS bank conflicts: ", count("lds_cycles") - count("least_lds_cycles"), " of ",
                count_of(count("lds_cycles"), "cycle"));
  }
  if (count("lines") > 0) {
    text += cat("\n  coalescing: ", percent(count("least_lines"), count("lines")), ", with ",
                count_of(count("lines"), "line"), " of ", observe::line_bytes, " bytes where ",
                count("least_lines"), " would do");
  }
  return text + hot_instructions(kernel);
}

}  // namespace wavekiln::cli
