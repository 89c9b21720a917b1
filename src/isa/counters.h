// Memory instructions finish long after they issue, and the hardware does not hold back an
// instruction that needs their result. Each raises a counter until it is done, and the code waits
// for that counter to fall. This is the one model of those counters, for GFX8 to GFX12.5.
//
// An operation is complete after a wait that leaves `n` on its counter if `n` is 0, or if it is in
// order and at least `n` in-order operations were issued on that counter after it. No counter goes
// beyond its capacity, so every instruction acts as a wait for that many.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/target/processor.h"
#include "isa/instruction.h"

namespace wavekiln::isa {

enum class Counter : std::uint8_t {
  load,    // vmcnt, which before GFX10 counts stores too; loadcnt.
  store,   // vscnt; storecnt.
  lds,     // lgkmcnt, which counts scalar memory and messages too; dscnt.
  scalar,  // kmcnt, from GFX12 on.
  sample,  // samplecnt, from GFX12 on.
  bvh,     // bvhcnt, from GFX12 on.
  copy,    // asynccnt, for gfx1250's copies between memory and LDS.
  tensor,  // tensorcnt, for its copies of whole tiles.
};
inline constexpr std::array all_counters{Counter::load,   Counter::store,  Counter::lds,
                                         Counter::scalar, Counter::sample, Counter::bvh,
                                         Counter::copy,   Counter::tensor};

template <typename T>
struct PerCounter {
  std::array<T, all_counters.size()> values{};

  T& operator[](Counter counter) { return values[static_cast<std::size_t>(counter)]; }
  const T& operator[](Counter counter) const { return values[static_cast<std::size_t>(counter)]; }
  bool operator==(const PerCounter&) const = default;
};

// What an instruction leaves outstanding.
struct Operation {
  Counter counter = Counter::load;
  Unit unit = Unit::memory;
  bool is_in_order = true;
  bool writes_lds = false;  // An LDS store or atomic, or a load from memory straight into LDS.

  bool operator==(const Operation&) const = default;
};

// A FLAT instruction raises two counters, but its data comes by the one that its address selects.
enum class FlatAddress : std::uint8_t { memory, lds };

// Nothing if the instruction raises no counter. One whose lanes go both ways is two operations.
std::optional<Operation> operation_of(const Instruction& instruction, const Processor& processor,
                                      FlatAddress flat = FlatAddress::memory);

// How many operations a wait leaves outstanding. Empty for a counter that it ignores.
using Wait = PerCounter<std::optional<std::uint8_t>>;

// Nothing if the instruction is not a wait.
std::optional<Wait> wait_of(const Instruction& instruction, const Processor& processor);

// 0 if the processor lacks the counter.
unsigned capacity_of(Counter counter, const Processor& processor);

// Whether `later` may load into a register that `pending` is still to write, with no wait between.
bool lands_after(const Operation& later, const Operation& pending, const Processor& processor);

// "s_waitcnt vmcnt(1)", "s_wait_loadcnt 0x1".
std::string wait_text(Counter counter, unsigned remaining, const Processor& processor);

// The fewest instructions that make up the wait.
std::vector<std::string> wait_texts(Wait wait, const Processor& processor);

}  // namespace wavekiln::isa
