#include "observe/profile/text.h"

#include <llvm/Support/FormatVariadic.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "formats/object/names.h"
#include "observe/profile/advice.h"
#include "support/text.h"

namespace wavekiln::profile {
namespace {

constexpr std::size_t most_rows = 5;
constexpr double least_shown = 0.005;

std::string place_of(const std::string& file, unsigned line) {
  return cat(printable(std::filesystem::path(file).filename().string()), ':', line);
}

// "loads 62%, barriers 20%", the largest first.
template <class Key, const auto& Names>
std::string parts_of(const timing::CyclesBy<Key, Names>& cycles, double whole) {
  timing::CyclesBy<Key, Names> left = cycles;
  std::vector<std::string> parts;
  for (Key key = left.largest(); left[key] >= least_shown * whole; key = left.largest())
    parts.push_back(cat(words_for(key), ' ', percent(std::exchange(left[key], 0) / whole)));
  return parts.empty() ? "none" : join(parts);
}

template <class Row>
std::string table(std::string_view title, std::vector<Row> rows, double wave_cycles, auto stalls_of,
                  auto describe) {
  std::ranges::sort(rows, {}, [&](const Row& row) { return -stalls_of(row).total(); });
  constexpr const char* format = "\n  {0,7}  {1,-17} {2}";
  std::string text;
  for (const Row& row : std::span(rows).first(std::min(rows.size(), most_rows))) {
    const timing::Stalls& stalls = stalls_of(row);
    if (stalls.total() < least_shown * wave_cycles) break;
    text += llvm::formatv(format, percent(stalls.total() / wave_cycles),
                          words_for(stalls.largest()), describe(row));
  }
  return text.empty() ? "" : llvm::formatv(format, "stall", "mostly for", title).str() + text;
}

std::string_view words_for_occupancy(std::string_view limit) {
  if (limit == "grid") return "all that the grid gives it";
  if (limit == "lds") return "as many as LDS allows";
  if (limit == "vgprs") return "as many as its vector registers allow";
  return limit == "sgprs" ? "as many as its scalar registers allow" : "as many as fit";
}

}  // namespace

std::string percent(double part) { return cat(std::llround(100 * part), '%'); }

std::string duration(double microseconds) {
  const double size = std::abs(microseconds);
  if (size >= 1e6) return llvm::formatv("{0:F2} s", microseconds / 1e6);
  if (size >= 1e3) return llvm::formatv("{0:F2} ms", microseconds / 1e3);
  return llvm::formatv("{0:F1} µs", microseconds);
}

std::string_view words_for(Stall cause) {
  constexpr std::array<std::string_view, timing::stall_names.size()> words{
      "loads",        "stores",      "LDS results",    "scalar loads", "barriers",
      "operands",     "vector unit", "matrix unit",    "scalar unit",  "LDS queue",
      "address unit", "branches",    "nops and sleeps"};
  return words.at(static_cast<std::size_t>(cause));
}

std::string_view words_for(Unit unit) {
  constexpr std::array<std::string_view, timing::unit_names.size()> words{
      "vector unit",  "matrix unit",  "transcendental unit", "scalar unit", "LDS",
      "address unit", "L2 bandwidth", "memory bandwidth",    "dispatcher"};
  return words.at(static_cast<std::size_t>(unit));
}

std::string_view words_for_limit(std::string_view limit) {
  const auto* unit = std::ranges::find(timing::unit_names, limit);
  if (unit != timing::unit_names.end())
    return words_for(static_cast<Unit>(unit - timing::unit_names.begin()));
  if (limit == "launch") return "the cost of a launch";
  if (limit == "memory_latency") return "memory latency";
  if (limit == "lds_latency") return "LDS latency";
  return limit == "issue" ? "the pace of single waves" : "barriers";
}

std::string words_for(const Instruction& instruction) {
  return cat(
      instruction.assembly(), " at ", instruction.offset(),
      instruction.line != 0 ? cat(" (", place_of(instruction.file, instruction.line), ')') : "");
}

std::string caveat(const KernelProfile& kernel) {
  const auto [points, error, kernels] = kernel.card->accuracy;
  return cat("This is a prediction for the ", kernel.card->card().product,
             kernel.is_card_assumed ? ", the usual card for this target. " : ". ",
             points == 0 ? "The model has not been validated for that card."
                         : cat("Its median error on ", points, " measured times of ", kernels,
                               " was ", error, "%."));
}

std::vector<std::string> summary(const KernelProfile& kernel) {
  const unsigned units = kernel.card->compute_units();
  const auto clock_mhz = std::llround(kernel.cycles / kernel.microseconds);
  return {cat("predicted time: ", duration(kernel.microseconds), ", ",
              count_of(std::llround(kernel.cycles), "cycle"),
              clock_mhz < kernel.card->card().clock_mhz
                  ? cat(" of a clock that the power limit holds to ", clock_mhz, " MHz")
                  : "",
              kernel.launches > 1 ? cat(", for ", kernel.launches, " launches together") : ""),
          cat("limit: ", words_for_limit(kernel.limit())),
          cat("occupancy: ", llvm::formatv("{0:F1}", kernel.waves_per_simd).str(),
              " waves for each SIMD, ", words_for_occupancy(kernel.occupancy_limit),
              kernel.groups < units ? cat(", on ", kernel.groups, " of ", units, " compute units")
                                    : "")};
}

std::string profile_text(const KernelProfile& kernel) {
  const double wave_cycles = kernel.wave_cycles();
  std::string text = cat("kernel ", quote(demangled(kernel.kernel)), "\n  ", caveat(kernel), "\n  ",
                         join(summary(kernel), "\n  "),
                         "\n  busy: ", parts_of(kernel.busy, kernel.cycles - kernel.launch_cycles),
                         "\n  waves wait for: ", parts_of(kernel.stalls(), wave_cycles));
  text += table(
      "instruction", kernel.instructions, wave_cycles,
      [](const Instruction& it) -> const timing::Stalls& { return it.usage.stalls; },
      [&](const Instruction& it) {
        if (it.usage.waited_for >= kernel.instructions.size()) return words_for(it);
        const Instruction& awaited = kernel.instructions[it.usage.waited_for];
        return cat(words_for(it), ", after ", split(awaited.assembly(), ' ').front(), " at ",
                   awaited.offset());
      });
  text += table(
      "source line", kernel.source_lines(), wave_cycles,
      [](const SourceLine& it) -> const timing::Stalls& { return it.stalls; },
      [](const SourceLine& it) { return place_of(it.file, it.line); });
  unsigned number = 0;
  for (const std::string& advice : advice_for(kernel)) {
    if (++number == 1) text += "\n  most likely to help:";
    text += cat("\n    ", number, ". ", advice);
  }
  return text;
}

}  // namespace wavekiln::profile
