// The second micro-op of a vector memory instruction: move the data, by the pattern in
// Wave::access.
#pragma once

#include <atomic>

#include "emu/interpreter/handler.h"
#include "emu/ir/signature.h"

namespace wavekiln::emu {

inline constexpr Behaviour loading{OpKind::transfer, state::access | state::memory};
inline constexpr Behaviour storing{OpKind::transfer, state::access, state::memory};
inline constexpr Behaviour updating{OpKind::transfer, loading.reads, storing.writes};

// Each does the work of a locator and of its transfer. It has the locator's operands, and loads
// into dst or stores src[2].
struct Shortcuts {
  // These skip to their label if they could. All but the first are for whole dwords.
  const Primitive* if_regular = nullptr;
  const Primitive* if_own_scratch = nullptr;  // No VGPR addresses it, as with spills.
  const Primitive* if_indexed_scratch = nullptr;
  const Primitive* if_regular_or_scratch = nullptr;  // For locate_flat.
  // For an address that is a progression, whose first lane is in slots src[0] and src[1].
  const Primitive* contiguous = nullptr;
  const Primitive* uniform = nullptr;
};

struct Transfer {
  u8 bytes = 0;
  const Primitive* load = nullptr;   // Into dst.
  const Primitive* store = nullptr;  // From src[0].
  Shortcuts load_shortcuts;
  Shortcuts store_shortcuts;

  [[nodiscard]] unsigned dwords() const { return divide_up(bytes, 4); }
};

// The signed ones extend the sign when they load.
extern const Transfer transfer_u8, transfer_i8, transfer_u16, transfer_i16;
extern const Transfer transfer_b32, transfer_b64, transfer_b96, transfer_b128;

// Where a lane's atomic operand is. Null if it is out of range.
std::byte* atomic_location(const Wave& wave, const Step& step, unsigned lane);

namespace detail {

// Lanes go in order. The operands are the rows from src[0] and src[1]; the old value goes to dst.
template <auto Function, class T, class... Operands>
void update_atomically(Wave& wave, const Step& step, T (* /*function*/)(T, Operands...)) {
  const auto operand = [&](unsigned index, unsigned lane) {
    const Lanes* rows = &wave.rows[step.src[index]];
    return from_bits<T>(rows[0][lane] | (sizeof(T) == 8 ? u64{rows[1][lane]} << 32 : 0));
  };
  for_each_lane_in(wave.exec(), [&](unsigned lane) {
    const auto updated = [&](Bits<T> old) {
      if constexpr (sizeof...(Operands) == 1) {
        return bits_of(Function(from_bits<T>(old), operand(0, lane)));
      } else {
        return bits_of(Function(from_bits<T>(old), operand(0, lane), operand(1, lane)));
      }
    };
    Bits<T> old = 0;
    if (std::byte* location = atomic_location(wave, step, lane)) {
      const std::atomic_ref cell(*reinterpret_cast<Bits<T>*>(location));
      old = cell.load(std::memory_order_relaxed);
      // Only this thread can see the workgroup's LDS.
      if (wave.memory.lds.holds(address_of(location), 1)) {
        cell.store(updated(old), std::memory_order_relaxed);
      } else {
        while (!cell.compare_exchange_weak(old, updated(old))) continue;
      }
    }
    wave.rows[step.dst][lane] = static_cast<u32>(old);
    if constexpr (sizeof(T) == 8) wave.rows[step.dst + 1][lane] = old >> 32;
  });
}

template <auto Function>
void atomic_body(Wave& wave, const Step& step) {
  update_atomically<Function>(wave, step, Function);
}

template <auto Function>
inline constexpr Primitive atomically{name_in_source<Function>(), updating,
                                      on_any_host<atomic_body<Function>>};

}  // namespace detail

struct Atomic {
  Signature signature;  // The first parameter is what memory held.
  const Primitive* primitive;
};

template <auto Function>
inline constexpr Atomic atomic{signature_of(Function), &detail::atomically<Function>};

}  // namespace wavekiln::emu
