// The debugger's values, the storage that they come from, and their text.
#pragma once

#include "emu/interpreter/wave.h"
#include "observe/debug/type.h"

namespace wavekiln::observe {

struct Storage {
  enum class Space : u8 { memory, lds, scratch, scalar_registers, vector_registers };

  Space space = Space::memory;
  u64 address = 0;    // In a lane's registers it counts bytes from the first of them.
  unsigned lane = 0;  // For scratch and vector registers.

  // Of a flat address.
  static Storage at(u64 address, unsigned lane);
  // Of a register in the numbering of Site::effects.
  static Storage of_register(unsigned number, unsigned lane);

  [[nodiscard]] bool is_register() const { return space >= Space::scalar_registers; }
  [[nodiscard]] u64 flat_address() const;
  // Where the emulator keeps each of that many bytes.
  [[nodiscard]] Result<std::vector<const std::byte*>> locate(const Wave& wave, u64 size) const;
};

struct Value {
  TypePointer type;
  std::optional<Storage> storage{};
  Bytes bytes{};         // If it has no storage. With neither, it was optimised out.
  std::string remark{};  // Printed after it.

  static Value of(TypePointer type, u64 bits);

  [[nodiscard]] bool is_known() const { return storage || !bytes.empty(); }
  [[nodiscard]] Result<Bytes> read(const Wave& wave) const;
  // Of a number, a pointer or the like.
  [[nodiscard]] Result<u64> bits(const Wave& wave) const;
  [[nodiscard]] Value part(TypePointer part_type, u64 offset) const;
  [[nodiscard]] Value member(const Type::Member& member, const Wave& wave) const;
  // What a pointer or a reference points to.
  [[nodiscard]] Result<Value> target(const Wave& wave, unsigned lane) const;

  // `format` is one of gdb's letters, or 0. What cannot be read says so in its place.
  [[nodiscard]] std::string to_string(const Wave& wave, char format = 0) const;
};

// gdb's, and `h` and `b` for the f16 or bf16 numbers that a value holds.
inline constexpr std::string_view format_letters = "xduotcfhb";

}  // namespace wavekiln::observe
