// The parts of translating a memory instruction that do not depend on how it is addressed.
#pragma once

#include <optional>
#include <string_view>

#include "emu/exec/emitter.h"
#include "emu/memory/transfer.h"

namespace wavekiln::emu {

// Emits the step that locates an access. `access` has its size and direction filled in.
using Locator = void (*)(Emitter& emitter, Step access);

// The "d16" instructions move only one half of a register.
enum class Half : u8 { both, low, high };

struct TransferOp {
  std::string_view name;
  const Transfer* transfer;
  Half half = Half::both;
};

Lowering load_lowering(Locator locate, const TransferOp& op, Field destination);
Lowering store_lowering(Locator locate, const TransferOp& op, Field source);

// With no `result`, the old value is dropped.
void emit_atomic(Emitter& emitter, Locator locate, const Atomic& atomic,
                 std::array<Row, 2> operands, std::optional<Row> result);

// Of a global, scratch or buffer instruction. Only the first two have the sign bit.
i32 memory_offset(const Emitter& emitter);

// Each lane's own dword, counting from M0 plus the access's offset.
void locate_lds_by_lane(Emitter& emitter, Step access);

// For a read that goes past the caches, and so may be waiting for another wave.
void emit_poll(Emitter& emitter);

// glc, or on CDNA 3 either of the scope bits sc0 and sc1.
inline bool is_coherent(const Emitter& emitter) { return (emitter.bits(Field::cpol) & 0x11) != 0; }
inline bool has_glc(const Emitter& emitter) { return (emitter.bits(Field::cpol) & 1) != 0; }

}  // namespace wavekiln::emu
