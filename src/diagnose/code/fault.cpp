#include "diagnose/code/fault.h"

#include "support/text.h"

namespace wavekiln::code {

std::vector<std::string> Remedy::instructions(const Processor& processor) const {
  std::vector<std::string> texts = isa::wait_texts(counters, processor);
  if (!instruction.empty()) texts.emplace_back(instruction);
  if (alu != isa::AluWait()) texts.push_back(alu.text(processor));
  texts.insert(texts.end(), vector_nops, "v_nop");
  // Before GFX9, s_nop holds three bits.
  const int longest = processor.major >= 9 ? 16 : 8;
  for (int left = wait_states; left > 0; left -= longest)
    texts.push_back(cat("s_nop ", std::min(left, longest) - 1));
  return texts;
}

std::string Remedy::advice(const Processor& processor) const {
  if (vector_nops > 1) return cat("put `v_nop` before it ", vector_nops, " times");
  return cat("put `", join(instructions(processor), "` and `"), "` before it");
}

}  // namespace wavekiln::code
