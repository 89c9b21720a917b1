#include "observe/profile/advice.h"

#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

#include "observe/profile/text.h"
#include "support/text.h"

namespace wavekiln::profile {
namespace {

constexpr std::size_t most_advice = 3;
constexpr double least_gain = 0.03;

std::string_view relief_for(Unit unit) {
  switch (unit) {
    case Unit::vector:
      return "Do less vector arithmetic: use matrix or packed instructions, and move work out of "
             "loops";
    case Unit::matrix: return "Use fewer matrix instructions, or factors of a narrower type";
    case Unit::transcendental: return "Use fewer divisions, roots and other transcendentals";
    case Unit::scalar: return "Do less scalar arithmetic: unroll loops, and compute addresses once";
    case Unit::lds:
      return "Use LDS less: keep more values in registers, so that each read serves more "
             "arithmetic";
    case Unit::address:
      return "Load less often: stage data that is used again in LDS or in registers";
    case Unit::l2: return "Reuse more data within a workgroup, with larger tiles in LDS";
    case Unit::memory:
      return "Move fewer bytes: use narrower types, fuse kernels, or order workgroups to share "
             "data";
    case Unit::dispatch: return "Give each wave more work";
  }
  return "";
}

// Each suggestion has a rough estimate of the part of the running time that it could save.
class Adviser {
 public:
  explicit Adviser(const KernelProfile& kernel)
      : kernel_(kernel),
        busiest_(kernel.busy.largest()),
        slack_(std::max(1 - kernel.busy_part(busiest_), 0.0)) {}

  std::vector<std::string> advise() {
    consider_the_launch();
    consider_waste(Kind::lds, Unit::lds, "Pad or swizzle the array in LDS: bank conflicts make ");
    consider_waste(Kind::memory, Unit::address,
                   "Let neighbouring lanes use neighbouring addresses: scattered ones make ");
    consider_scratch();
    consider_wait(Stall::load, "Issue loads earlier, and several before each wait");
    consider_wait(Stall::scalar_load, "Issue scalar loads earlier, or move them out of the loop");
    consider_wait(Stall::lds, "Read LDS earlier, and several values before each wait");
    consider_wait(Stall::barrier, "Do more work between barriers, or use two buffers and drop one");
    consider_wait(Stall::dependency, "Interleave independent chains of arithmetic");
    consider_wait(Stall::branch, "Branch less: unroll loops, and choose values without an if");
    consider_occupancy();
    // Halving a unit's work gains only as far as that unit was the limit.
    const double busy = kernel_.busy_part(busiest_);
    add(busy * busy / 2, cat(relief_for(busiest_), ". The ", words_for(busiest_), " is busy for ",
                             percent(busy), " of the time."));

    std::ranges::sort(found_, {}, [](const auto& it) { return -it.first; });
    std::vector<std::string> best;
    for (auto& [gain, text] : found_) {
      if (gain >= least_gain && best.size() < most_advice) best.push_back(std::move(text));
    }
    return best;
  }

 private:
  void add(double gain, std::string text) {
    found_.emplace_back(gain * (1 - kernel_.launch_cycles / kernel_.cycles), std::move(text));
  }

  [[nodiscard]] const Instruction& worst(auto measure) const {
    return *std::ranges::max_element(kernel_.instructions, {}, measure);
  }
  [[nodiscard]] double sum(auto measure) const {
    double all = 0;
    for (const Instruction& instruction : kernel_.instructions) all += measure(instruction);
    return all;
  }

  void consider_the_launch() {
    const double launch = kernel_.launch_cycles / kernel_.cycles;
    found_.emplace_back(
        launch > 0.25 ? launch : 0,
        cat("Do more in each launch, or fuse it with the next kernel. Launching takes ",
            percent(launch), " of the time."));
    const unsigned units = kernel_.card->compute_units();
    if (kernel_.groups >= units) return;
    add((1 - static_cast<double>(kernel_.groups) / units) * (1 - slack_ / 2),
        cat("Split the work into more workgroups. The grid has ", kernel_.groups,
            ", and the card has ", units, " compute units."));
  }

  void consider_waste(Kind kind, Unit unit, std::string_view advice) {
    const auto excess = [&](const Instruction& it) {
      return it.kind == kind ? it.usage.excess_cycles : 0;
    };
    const double cycles =
        sum([&](const Instruction& it) { return it.kind == kind ? it.usage.access_cycles : 0; });
    const Instruction& instruction = worst(excess);
    if (excess(instruction) <= 0) return;
    const timing::InstructionUsage& usage = instruction.usage;
    const double times = usage.access_cycles / (usage.access_cycles - usage.excess_cycles);
    add(kernel_.busy_part(unit) * sum(excess) / cycles,
        cat(advice, words_for(instruction), " take ", llvm::formatv("{0:F1}", times).str(),
            " times as long."));
  }

  void consider_scratch() {
    const auto spilled = [](const Instruction& it) {
      return it.kind == Kind::scratch ? it.usage.access_cycles : 0;
    };
    if (sum(spilled) <= 0) return;
    const double cycles = sum(
        [](const Instruction& it) { return it.kind != Kind::lds ? it.usage.access_cycles : 0; });
    add(std::max(kernel_.busy_part(Unit::address), slack_) * sum(spilled) / cycles,
        cat("Keep fewer values alive, and index local arrays by constants. The kernel uses scratch "
            "memory, as in ",
            words_for(worst(spilled)), '.'));
  }

  // While one wave waits another can run, so a wait costs only as far as the units are idle.
  void consider_wait(Stall cause, std::string_view advice) {
    const auto stalled = [&](const Instruction& it) { return it.usage.stalls[cause]; };
    const double part = sum(stalled) / kernel_.wave_cycles();
    add(part * slack_, cat(advice, ". Waves wait for ", words_for(cause), " for ", percent(part),
                           " of their time, most of all in ", words_for(worst(stalled)), '.'));
  }

  void consider_occupancy() {
    const bool is_lds = kernel_.occupancy_limit == "lds";
    if (kernel_.waves_per_simd > 4 || (!is_lds && kernel_.occupancy_limit != "vgprs")) return;
    add(slack_ / (1 + kernel_.waves_per_simd),
        cat(is_lds ? "Use less LDS" : "Use fewer vector registers",
            ", so that more waves fit and can hide one another's waits."));
  }

  const KernelProfile& kernel_;
  Unit busiest_;
  double slack_;
  std::vector<std::pair<double, std::string>> found_;
};

}  // namespace

std::vector<std::string> advice_for(const KernelProfile& kernel) {
  return Adviser(kernel).advise();
}

}  // namespace wavekiln::profile
