#include "formats/target/card.h"

#include <algorithm>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

// clang-format off
constexpr Card cards[] = {
    {"mi210",     "AMD Instinct MI210",     "gfx90a",  0x740f, 104,  8, 1, 1700,  64, 1600, 4096, {16, 8192, 0}},
    {"mi300a",    "AMD Instinct MI300A",    "gfx942",  0x74a0, 228, 24, 6, 2100, 128, 1300, 8192, {32, 4096, 262144}, true},
    {"mi300x",    "AMD Instinct MI300X",    "gfx942",  0x74a1, 304, 32, 8, 2100, 192, 1300, 8192, {32, 4096, 262144}},
    {"mi355x",    "AMD Instinct MI355X",    "gfx950",  0x75a3, 256, 32, 8, 2400, 288, 2000, 8192, {32, 4096, 262144}},
    {"rx7900xtx", "AMD Radeon RX 7900 XTX", "gfx1100", 0x744c,  96,  6, 1, 2500,  24, 1249,  384, {32, 6144, 98304}},
    {"rx9070xt",  "AMD Radeon RX 9070 XT",  "gfx1201", 0x7550,  64,  4, 1, 2970,  16, 1258,  256, {32, 8192, 65536}},
};
// clang-format on

}  // namespace

std::span<const Card> named_cards() { return cards; }

Result<DeviceModel> DeviceModel::parse(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const Card* card = std::ranges::find(cards, name, &Card::name);
  if (card == std::end(cards)) return of(TRY(TargetId::parse(text)));
  return DeviceModel{
      *card, TRY(TargetId::parse(cat(card->processor, text.substr(name.size())))).as_device()};
}

// It is small, so that programs which size their work by the device end soon.
DeviceModel DeviceModel::of(const TargetId& target) {
  return {{.processor = target.processor->name,
           .compute_units = target.processor->is_rdna() ? 32U : 16U,
           .shader_engines = 2,
           .dies = 1,
           .clock_mhz = 1000,
           .memory_clock_mhz = 1000,
           .memory_bus_bits = 64,
           .cache_kib = {16, 4096, 0}},
          target.as_device()};
}

std::string DeviceModel::to_string() const {
  const bool has_default_settings = target == TargetId{target.processor}.as_device();
  return cat(card.name.empty() ? processor().name : card.name,
             has_default_settings ? "" : target.to_string().substr(processor().name.size()));
}

std::string DeviceModel::product() const {
  return card.name.empty() ? cat("wavekiln ", processor().name, " emulator")
                           : std::string(card.product);
}

}  // namespace wavekiln
