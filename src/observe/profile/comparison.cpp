#include "observe/profile/comparison.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "formats/object/names.h"
#include "observe/profile/text.h"
#include "support/text.h"

namespace wavekiln::profile {
namespace {

namespace json = llvm::json;
using Runs = std::array<ProfiledRun, 2>;

// docs/profiling.md says how often the model orders measured times rightly, by their difference.
constexpr double least_callable = 0.05;
constexpr std::size_t most_differences = 4;

// Microseconds in each run, by what they are spent on.
using Shares = std::map<std::string, std::array<double, 2>>;

struct Breakdown {
  Shares by_kernel, by_cause, by_unit;

  explicit Breakdown(const Runs& runs) {
    for (const unsigned side : {0, 1}) {
      for (const KernelProfile& kernel : runs[side].kernels) add(kernel, side);
    }
  }

  // A kernel's time is divided as the time of its waves is.
  void add(const KernelProfile& kernel, unsigned side) {
    const double per_cycle = kernel.microseconds / kernel.cycles;
    const double running = (kernel.cycles - kernel.launch_cycles) * per_cycle;
    const double per_wave_cycle = running / kernel.wave_cycles();
    const timing::Stalls stalls = kernel.stalls();
    by_kernel[printable(demangled(kernel.kernel))][side] += kernel.microseconds;
    by_cause["launching"][side] += kernel.launch_cycles * per_cycle;
    by_cause["issuing instructions"][side] += running - stalls.total() * per_wave_cycle;
    for (std::size_t cause = 0; cause < stalls.values.size(); ++cause) {
      by_cause[cat("waiting for ", words_for(static_cast<Stall>(cause)))][side] +=
          stalls.values[cause] * per_wave_cycle;
    }
    for (std::size_t unit = 0; unit < kernel.busy.values.size(); ++unit)
      by_unit[std::string(words_for(static_cast<Unit>(unit)))][side] +=
          kernel.busy.values[unit] * per_cycle;
  }
};

// Empty if it is too close to call.
std::optional<unsigned> faster_side(const Runs& runs) {
  const auto [least, most] = std::minmax({runs[0].microseconds(), runs[1].microseconds()});
  if (most < least * (1 + least_callable)) return std::nullopt;
  return runs[1].microseconds() == least ? 1 : 0;
}

std::string table(std::string_view title, const Shares& shares, double least) {
  const auto change = [](const auto& row) { return row.second[1] - row.second[0]; };
  std::vector<std::pair<std::string, std::array<double, 2>>> rows(shares.begin(), shares.end());
  std::erase_if(rows, [&](const auto& row) { return std::abs(change(row)) < least; });
  if (rows.empty()) return "";
  std::ranges::sort(rows, {}, [&](const auto& row) { return -std::abs(change(row)); });
  rows.resize(std::min(rows.size(), most_differences));
  constexpr const char* format = "\n  {0,12} {1,12} {2,12}  {3}";
  std::string text = llvm::formatv(format, "A", "B", "change", cat(title, ", in µs"));
  for (const auto& row : rows) {
    const auto number = [](double value) { return llvm::formatv("{0:F1}", value).str(); };
    text += llvm::formatv(format, number(row.second[0]), number(row.second[1]),
                          cat(change(row) > 0 ? "+" : "", number(change(row))), row.first);
  }
  return text;
}

const KernelProfile& longest_of(const ProfiledRun& run) {
  return *std::ranges::max_element(run.kernels, {}, &KernelProfile::microseconds);
}

json::Object to_json(const Shares& shares) {
  json::Object object;
  for (const auto& [name, times] : shares) object[as_utf8(name)] = json::Array(times);
  return object;
}

}  // namespace

double ProfiledRun::microseconds() const {
  double sum = 0;
  for (const KernelProfile& kernel : kernels) sum += kernel.microseconds;
  return sum;
}

std::string comparison_text(const Runs& runs) {
  const std::array times{runs[0].microseconds(), runs[1].microseconds()};
  const std::string both = cat("A takes ", duration(times[0]), " and B ", duration(times[1]));
  const std::optional<unsigned> faster = faster_side(runs);
  if (!faster) {
    return cat("too close to call: ", both, ", and the model cannot be trusted within ",
               percent(least_callable), "\n  ", caveat(longest_of(runs[0])));
  }

  const Breakdown breakdown(runs);
  const double least = 0.02 * std::abs(times[1] - times[0]);
  const KernelProfile& slow = longest_of(runs[1 - *faster]);
  const Instruction& worst = *std::ranges::max_element(
      slow.instructions, {}, [](const Instruction& it) { return it.usage.stalls.total(); });
  return cat(
      quote(runs[*faster].name), " is ",
      llvm::formatv("{0:F2}", times[1 - *faster] / times[*faster]).str(), " times as fast: ", both,
      "\n  ", caveat(slow), "\n  limit of A: ", words_for_limit(longest_of(runs[0]).limit()),
      "\n  limit of B: ", words_for_limit(longest_of(runs[1]).limit()),
      breakdown.by_kernel.size() > 1 ? table("kernel", breakdown.by_kernel, least) : "",
      table("time spent", breakdown.by_cause, least), table("busy", breakdown.by_unit, least),
      "\n  the longest stall of ", *faster == 0 ? 'B' : 'A', ": ", words_for(worst));
}

json::Object comparison_as_json(const Runs& runs) {
  const Breakdown breakdown(runs);
  const std::optional<unsigned> faster = faster_side(runs);
  return json::Object{{"prediction", *longest_of(runs[0]).to_json().get("prediction")},
                      {"microseconds", json::Array{runs[0].microseconds(), runs[1].microseconds()}},
                      {"faster", faster ? json::Value(*faster == 0 ? "A" : "B") : nullptr},
                      {"by_kernel", to_json(breakdown.by_kernel)},
                      {"by_cause", to_json(breakdown.by_cause)},
                      {"by_unit", to_json(breakdown.by_unit)}};
}

}  // namespace wavekiln::profile
