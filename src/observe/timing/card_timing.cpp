#include "observe/timing/card_timing.h"

#include <algorithm>

#include "support/text.h"

namespace wavekiln::timing {
namespace {

// The sources, which docs/profiling.md cites in full:
//   [sheet]     AMD's data sheets and instruction set manuals.
//   [rocjitsu]  Microbenchmarks of an MI355X, published with a fork of rocjitsu.
//   [mgpusim]   MGPUSim's sweeps of cache latency and of short loops on an MI300X.
//   [traces]    AMD's traces of single waves.
//   [fitted]    Chosen to fit measured times of kernels, none of which is used for `accuracy`.
//   [estimate]  Carried over from the nearest card that was measured, or a guess.

// clang-format off
//                            issue simple vector wide f64 trans result scalar taken not LDS
constexpr PipeTiming cdna3   {4,    4,     4,     4,   4,  16,   4,     20,    20,   8,  64};  // [sheet], [traces], [mgpusim]
constexpr PipeTiming cdna2 = cdna3;  // [estimate]
constexpr PipeTiming cdna4   {4,    2,     4,     4,   4,  8,    4,     20,    22,   8,  56};  // [rocjitsu], [traces]
constexpr PipeTiming rdna    {1,    1,     1,     4,   32, 4,    5,     17,    9,    3,  33};  // [sheet], [traces], [estimate]

// [sheet]                          f64 f32 xf32 16   8     4 bits
constexpr MatrixRates cdna2_matrix {32, 32, 0,   128, 128,  0};
constexpr MatrixRates cdna3_matrix {32, 32, 128, 256, 512,  0};
constexpr MatrixRates cdna4_matrix {16, 32, 0,   512, 1024, 2048};
constexpr MatrixRates rdna3_matrix {0,  0,  0,   128, 128,  256};
constexpr MatrixRates rdna4_matrix {0,  0,  0,   256, 512,  1024};

// The time of a launch and the pace of workgroups [rocjitsu], and the fetching of code [fitted].
constexpr LaunchTiming usual_launch {1.8, 0.3, 5.1};
// [fitted] on the MI355X, and an [estimate] for the MI300s.
constexpr PowerLimit power {0.3, 0.8};

// Of two cards with one instruction set, the first is the usual one.
constexpr CardTiming cards[] = {
    //                                 latency: scalar, L1 to L3, memory  bandwidth   line
    // The caches' latencies [mgpusim], bandwidth beyond L2 [fitted], the rest [estimate].
    {"mi300x",    cdna3, cdna3_matrix, {68, 120, 220, 460, 900},   {32, 5.2, 4.8},  128, usual_launch, power,
     {30, 5, "int8 GEMMs"}},
    // The MI300X's, with a tenth less bandwidth for its fewer dies [estimate].
    {"mi300a",    cdna3, cdna3_matrix, {68, 120, 220, 460, 900},   {32, 4.7, 4.3},  128, usual_launch, power,
     {162, 14, "14 HIP programs"}},
    // The latencies of L2 and L3 [rocjitsu], that of memory and the bandwidths [fitted].
    {"mi355x",    cdna4, cdna4_matrix, {68, 120, 215, 540, 1100},  {32, 7.5, 7.5},  128, usual_launch, power,
     {368, 9, "FP8 GEMMs"}},
    // Nine tenths of the bandwidth of memory in [sheet], the rest [estimate].
    {"mi210",     cdna2, cdna2_matrix, {68, 120, 220, 0,   700},   {32, 0,   1.47}, 64,  usual_launch},
    // The same, and the latency of the scalar cache [traces].
    {"rx7900xtx", rdna,  rdna3_matrix, {20, 80,  200, 400, 700},   {48, 2.3, 0.86}, 128, usual_launch},
    {"rx9070xt",  rdna,  rdna4_matrix, {20, 80,  220, 450, 800},   {64, 2.0, 0.58}, 128, usual_launch},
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
