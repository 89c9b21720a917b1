#include "observe/budget.h"

#include "observe/group.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

constexpr unsigned most_lines = 40;

std::string listing_of_loop(const emu::Kernel& kernel, const std::map<u32, u64>& counts) {
  std::string text;
  unsigned lines = 0;
  for (const auto& [address, count] : counts) {
    if (count < 2 || ++lines > most_lines) continue;
    const SourceLocation source = kernel.code->source_of(address);
    text += cat("\n  ", kernel.code->describe(address),
                source.line != 0 ? cat("  (", to_string(source), ')') : "");
  }
  if (lines == 0) return "";
  if (lines > most_lines) text += cat("\n  and ", lines - most_lines, " more");
  return "it is in this loop:" + text;
}

}  // namespace

void Spending::spend_watched(const Wave& wave, const Site& site) {
  if (left_-- > 0) {
    ++last_[site.address];
    return;
  }
  const Group& group = *wave.observed->group;
  throw Fault{.rule = "budget-exceeded",
              .what = cat("has a wave that is still running after ",
                          count_of(group.observer.options.budget.value_or(0), "instruction")),
              .fix = "check what should end the loop, or raise --budget",
              .address = site.address,
              .detail = listing_of_loop(group.launch.kernel(), last_)};
}

}  // namespace wavekiln::observe
