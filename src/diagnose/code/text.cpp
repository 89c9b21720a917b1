#include "diagnose/code/text.h"

#include <llvm/Support/MemAlloc.h>

namespace wavekiln::code {

Text::Text(ByteView bytes, std::uint64_t address, std::span<const Extent> functions,
           const Processor& processor, bool is_wave32)
    : bytes_(bytes),
      address_(address),
      size_(std::min<std::size_t>(bytes.size() / 4, INT32_MAX)),
      ops_(static_cast<const Op**>(llvm::safe_calloc(size_, sizeof(void*)))),
      starts_{0, size_},
      vocabulary_(processor, is_wave32) {
  for (const Extent& function : functions) {
    if (const auto place = place_of(function.address)) starts_.push_back(*place);
    if (const auto end = place_of(function.address + function.size); end && function.size != 0)
      ends_.push_back(*end);
  }
  std::ranges::sort(starts_);
  std::ranges::sort(ends_);
}

std::optional<Place> Text::place_of(std::uint64_t address) const {
  const std::uint64_t word = (address - address_) / 4;
  return word < size_ ? std::optional<Place>(word) : std::nullopt;
}

Place Text::decode_around(Place place) {
  const auto next = std::ranges::upper_bound(starts_, place);
  const Place start = next[-1], end = *next;
  if (ops_[start] != nullptr) return end;
  for (Place at = start; at < end; at += ops_[at]->words)
    ops_[at] = &vocabulary_.look_up(bytes_.subspan(at * 4ULL, (end - at) * 4ULL));
  return end;
}

Place Text::start_of_instruction(Place place) const {
  while (ops_[place] == nullptr) --place;
  return place;
}

}  // namespace wavekiln::code
