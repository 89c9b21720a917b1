#include "observe/timing/card_timing.h"

#include <algorithm>

#include "support/text.h"

namespace wavekiln::timing {
namespace {

// The sources, which docs/profiling.md cites in full:
//   [sheet]     AMD's data sheets and instruction set manuals.
//   [rocjitsu]  Microbenchmarks of an MI355X, published with a fork of rocjitsu.
//   [mgpusim]   MGPUSim's sweeps of cache latency on an MI300X.
//   [estimate]  Carried over from the nearest card that was measured.

// clang-format off
//                            issue simple vector wide f64 trans result taken not LDS
constexpr PipeTiming cdna2   {4,    4,     4,     4,   4,  16,   4,     22,   8,  64};  // [sheet], [estimate]
constexpr PipeTiming cdna3 = cdna2;
constexpr PipeTiming cdna4   {4,    2,     4,     4,   4,  8,    4,     22,   8,  56};  // [rocjitsu]
constexpr PipeTiming rdna    {1,    1,     1,     4,   32, 4,    5,     22,   2,  40};  // [sheet], [estimate]

// [sheet]                          f64 f32 xf32 16   8     4 bits
constexpr MatrixRates cdna2_matrix {32, 32, 0,   128, 128,  0};
constexpr MatrixRates cdna3_matrix {32, 32, 128, 256, 512,  0};
constexpr MatrixRates cdna4_matrix {16, 32, 0,   512, 1024, 2048};
constexpr MatrixRates rdna3_matrix {0,  0,  0,   128, 128,  256};
constexpr MatrixRates rdna4_matrix {0,  0,  0,   256, 512,  1024};

// Of two cards with one instruction set, the first is the usual one.
constexpr CardTiming cards[] = {
    //                                 latency: scalar, L1 to L3, memory  bandwidth      line launch
    // Latencies [mgpusim], the rest [estimate].
    {"mi300x",    cdna3, cdna3_matrix, {60, 120, 220, 460, 700},          {39, 6.0, 4.3},  128, {1.8, 0, 5.1}},
    // The MI300X's, with six dies for eight [estimate].
    {"mi300a",    cdna3, cdna3_matrix, {60, 120, 220, 460, 700},          {39, 4.5, 3.7},  128, {1.8, 0, 5.1}},
    // [rocjitsu]
    {"mi355x",    cdna4, cdna4_matrix, {60, 120, 215, 540, 895},          {39, 6.5, 6.5},  128, {1.8, 0, 5.1}},
    // Four fifths of the bandwidth of memory in [sheet], the rest [estimate].
    {"mi210",     cdna2, cdna2_matrix, {60, 120, 220, 0,   600},          {32, 0,   1.3},  64, {1.8, 0, 5.1}},
    {"rx7900xtx", rdna,  rdna3_matrix, {40, 80,  200, 400, 600},          {48, 2.3, 0.77}, 128, {1.8, 0, 5.1}},
    {"rx9070xt",  rdna,  rdna4_matrix, {40, 80,  220, 450, 700},          {64, 2.0, 0.52}, 128, {1.8, 0, 5.1}},
};
// clang-format on

}  // namespace

const Card& CardTiming::card() const {
  return *std::ranges::find(named_cards(), name, &Card::name);
}

const Processor& CardTiming::processor() const { return *find_processor(card().processor); }

Result<const CardTiming*> card_timing(std::string_view name, const Processor& processor) {
  std::vector<std::string> devices;
  for (const CardTiming& card : cards) {
    if (name.empty() ? card.processor().family == processor.family : card.name == name)
      return &card;
    devices.push_back(cat("emu:", card.name, " (", card.card().processor, ')'));
  }
  return Diagnostic{Status::invalid_argument, "no-timing-model",
                    cat("there is no timing model for ", name.empty() ? processor.name : name),
                    cat("build for one of these, and name it with --device: ", join(devices))};
}

}  // namespace wavekiln::timing
