// The exact size of each buffer, which of its bytes have been written, and what became of it. While
// a buffer lives, this record hangs on its allocation in the emulator's address space.
#pragma once

#include <deque>
#include <map>
#include <shared_mutex>

#include "emu/dispatch/launch.h"
#include "observe/call_site.h"
#include "observe/findings.h"

namespace wavekiln::observe {

class History;

struct Allocation {
  enum class Kind : u8 { device, host, borrowed };

  u64 number;  // From 1, in the order of their making.
  u64 base;
  u64 size;
  Kind kind;
  CallSite made_at;
  std::optional<CallSite> freed_at{};
  bool may_outlive_program = false;
  std::string element_type{};  // Such as "f32", if the one who made it has said.

  // A byte for each byte. What the host can write directly has none, and counts as written.
  Mapping shadow{};
  std::atomic<u64> written_prefix = 0;
  std::shared_ptr<History> history{};  // Histories makes it, when it is first needed.

  [[nodiscard]] bool holds(u64 address, u64 bytes) const {
    return fits(address - base, bytes, size);
  }
  [[nodiscard]] u8* shadow_at(u64 address) const {
    return reinterpret_cast<u8*>(shadow.data()) + (address - base);
  }
};

// In a shadow.
inline constexpr u8 never_written = 0;
inline constexpr u8 written = 1;
inline constexpr u8 written_with_garbage = 2;

class Allocations {
 public:
  using Pointer = std::shared_ptr<Allocation>;

  explicit Allocations(bool has_shadows) : has_shadows_(has_shadows) {}

  // Null if these bytes are another device's allocation.
  Result<Pointer> add(DeviceId device, u64 base, u64 size, Allocation::Kind kind);
  void remove(const Allocation& allocation);

  void note_fill(u64 to, u64 size);
  void note_copy(u64 to, u64 from, u64 size);

  // The live one in whose pages the address lies.
  [[nodiscard]] Pointer around(u64 address) const;
  // The one, live or freed, that a stray address was most likely meant for.
  [[nodiscard]] Pointer nearest(u64 address) const;
  // In the order of their making.
  [[nodiscard]] std::vector<Pointer> live() const;
  // In any order. None is freed meanwhile, so their memory may be read.
  void for_each_live(const std::function<void(const Allocation&)>& visit) const;

 private:
  bool has_shadows_;
  AddressSpace& space_ = AddressSpace::of_process();
  std::atomic<u64> count_ = 0;
  mutable std::mutex freed_mutex_;
  std::deque<Pointer> freed_;
};

// Moves `written_prefix` as far as it can go.
void extend_written_prefix(Allocation& allocation);

// Where in the argument a pointer into the allocation is, if it has one. It may be a struct.
std::optional<u32> pointer_in(const ArgumentMetadata& argument, const Allocation& allocation,
                              const Launch& launch);
// The kernel's first argument that points into the allocation. Null if there is none.
const ArgumentMetadata* argument_for(const Allocation& allocation, const Launch& launch);
// Its name, or its number if it has none.
std::string name_of(const ArgumentMetadata& argument, const Launch& launch);

AllocationFacts facts_of(const Allocation& allocation, const Launch* launch = nullptr);
// "allocation 2 (4000 bytes, argument 'y'), made at main.hip:12".
std::string to_string(const AllocationFacts& facts);

}  // namespace wavekiln::observe
