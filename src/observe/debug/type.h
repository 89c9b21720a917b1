// The types of the debugger's values. Most come from DWARF.
#pragma once

#include <llvm/DebugInfo/DWARF/DWARFDie.h>

#include "observe/number_type.h"

namespace wavekiln::observe {

using namespace emu;

struct Type;
using TypePointer = std::shared_ptr<const Type>;

struct Type {
  enum class Kind : u8 { nothing, number, boolean, enumeration, pointer, reference, array, record };

  struct Member {
    std::string name;  // Empty for a base class, and for a union with no name.
    TypePointer type;
    u64 offset;
    unsigned first_bit = 0;  // These two are for a bit-field.
    unsigned bits = 0;
  };

  Kind kind = Kind::nothing;
  std::string name = "void";
  u64 size = 0;
  const NumberType* number = nullptr;  // How to read it, unless it is an array or a record.
  TypePointer element{};               // Of an array, or what is pointed to.
  u32 aperture = 0;                    // The upper half of the address in a pointer of 32 bits.
  llvm::DWARFDie die{};

  [[nodiscard]] u64 count() const { return size / std::max<u64>(element->size, 1); }
  // They are read only now, since a record may point to its own kind.
  [[nodiscard]] std::vector<Member> members() const;
  // Empty if it has none with that value.
  [[nodiscard]] std::string enumerator(i64 value) const;
};

// Of a variable, a member or any other entry that has a type.
TypePointer type_of_entry(llvm::DWARFDie entry);
TypePointer type_described_by(llvm::DWARFDie die);
// For "f32", "unsigned int" and the like. Null for any other name.
TypePointer basic_type(std::string_view name);
TypePointer pointer_type(TypePointer target);
TypePointer array_type(TypePointer element, u64 count);

}  // namespace wavekiln::observe
