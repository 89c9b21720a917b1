// LLVM refuses an instruction that has a bit set where its assembler would set none. A card runs
// it: a register field that the instruction lacks is ignored, and a modifier acts as it does
// elsewhere. Other assemblers write such code, and so did clang 15.
#pragma once

#include "isa/decoder.h"

namespace wavekiln::isa {

std::optional<Instruction> decode_as_card(Decoder& decoder, ByteView code);

}  // namespace wavekiln::isa
