#include "isa/alu_wait.h"

#include <algorithm>

#include "support/bytes.h"
#include "support/text.h"

namespace wavekiln::isa {
namespace {

struct AluCounter {
  std::uint8_t AluWait::* remaining;
  std::string_view name;
  unsigned first_bit;
  unsigned bits;
};

constexpr AluCounter counters[] = {{&AluWait::scalar_sgprs, "sa_sdst", 0, 1},
                                   {&AluWait::vector_results, "va_vdst", 12, 4},
                                   {&AluWait::vector_sgprs, "va_sdst", 9, 3},
                                   {&AluWait::vector_vcc, "va_vcc", 1, 1},
                                   {&AluWait::memory_sources, "vm_vsrc", 2, 3}};

}  // namespace

AluWait AluWait::from(std::uint32_t immediate) {
  AluWait wait;
  for (const AluCounter& counter : counters)
    wait.*counter.remaining = bit_field(immediate, counter.first_bit, counter.bits);
  return wait;
}

void AluWait::add(const AluWait& other) {
  for (const AluCounter& counter : counters)
    this->*counter.remaining = std::min(this->*counter.remaining, other.*counter.remaining);
}

std::string AluWait::text(const Processor& processor) const {
  std::string text = processor.major >= 12 ? "s_wait_alu" : "s_waitcnt_depctr";
  for (const AluCounter& counter : counters) {
    const unsigned remaining = this->*counter.remaining;
    if (remaining != AluWait().*counter.remaining)
      text += cat(" depctr_", counter.name, '(', remaining, ')');
  }
  return text;
}

}  // namespace wavekiln::isa
