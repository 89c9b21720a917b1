#include "formats/target/rocm_release.h"

#include <algorithm>

#include "support/text.h"

namespace wavekiln {
namespace {

struct Arrival {
  RocmRelease release;
  std::initializer_list<std::string_view> processors;
};

// Up to 6.2, the tag of ROCR-Runtime whose isa.cpp first has the processor. The last row has those
// that the HIP library of 6.3 does not know.
const Arrival arrivals[] = {
    {{4, 2}, {"gfx1033"}},
    {{4, 3}, {"gfx909", "gfx90a", "gfx90c"}},
    {{4, 5}, {"gfx1034", "gfx1035"}},
    {{5, 0}, {"gfx1013"}},
    {{5, 3}, {"gfx1036", "gfx1100", "gfx1102", "gfx1103"}},
    {{5, 5}, {"gfx1101"}},
    {{5, 7}, {"gfx940", "gfx941", "gfx942"}},
    {{6, 1}, {"gfx1150", "gfx1151"}},
    {{6, 2}, {"gfx1200", "gfx1201"}},
    {{6, 4}, {"gfx950", "gfx1152", "gfx1153", "gfx1250", "gfx1251"}},
};

}  // namespace

Result<RocmRelease> RocmRelease::parse(std::string_view text) {
  std::vector<unsigned> numbers;
  const auto parts = split(text, '.');
  for (const std::string_view part : parts) {
    if (const auto number = parse_number<unsigned>(part)) numbers.push_back(*number);
  }
  if (numbers.size() != parts.size() || numbers.size() > 3) {
    return Diagnostic{Status::invalid_argument, "usage", cat(quote(text), " is no ROCm version"),
                      "write it as 6.2 or 6.2.4"};
  }
  numbers.resize(2);
  return RocmRelease{numbers[0], numbers[1]};
}

RocmRelease RocmRelease::first_for(const Processor& processor) {
  if (processor.is_generic()) return {6, 4};
  for (const auto& [release, processors] : arrivals) {
    if (std::ranges::count(processors, processor.name) != 0) return release;
  }
  return {};
}

RocmRelease RocmRelease::first_for_code_object(int version) {
  if (version >= 6) return {6, 3};
  if (version == 5) return {5, 2};
  return version == 4 ? RocmRelease{4, 1} : RocmRelease{};
}

RocmRelease RocmRelease::first_for_compressed_bundle(int version) {
  return version >= 3 ? RocmRelease{7, 0} : RocmRelease{6, 2};
}

std::string RocmRelease::to_string() const { return cat(major, '.', minor); }

}  // namespace wavekiln
