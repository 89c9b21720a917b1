#include "observe/debug/type.h"

#include <map>

#include "emu/memory/aperture.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

namespace dwarf = llvm::dwarf;
using Kind = Type::Kind;

// Damaged DWARF may go round in a circle.
constexpr unsigned deepest = 64;

u64 number_of(llvm::DWARFDie die, dwarf::Attribute attribute) {
  return dwarf::toUnsigned(die.find(attribute), 0);
}

llvm::DWARFDie type_die_of(llvm::DWARFDie entry) {
  const auto reference = entry.findRecursively(dwarf::DW_AT_type);
  return reference ? entry.getAttributeValueAsReferencedDie(*reference) : llvm::DWARFDie();
}

TypePointer share(Type type) { return std::make_shared<const Type>(std::move(type)); }

Type base_type(llvm::DWARFDie die, Type type) {
  const u64 encoding = number_of(die, dwarf::DW_AT_encoding);
  const bool is_signed = encoding == dwarf::DW_ATE_signed || encoding == dwarf::DW_ATE_signed_char;
  using enum NumberType::Kind;
  type.number = type.name == "__bf16" ? find_number_type("bf16")
                : encoding == dwarf::DW_ATE_float
                    ? find_number_type(floating, type.size)
                    : find_number_type(is_signed ? signed_integer : unsigned_integer, type.size);
  if (type.number == nullptr) return *array_type(basic_type("u8"), type.size);
  type.kind = encoding == dwarf::DW_ATE_boolean ? Kind::boolean : Kind::number;
  return type;
}

Type pointer_like(llvm::DWARFDie die, TypePointer target) {
  Type type = *pointer_type(std::move(target));
  if (die.getTag() != dwarf::DW_TAG_pointer_type) {
    type.kind = Kind::reference;
    type.name.back() = '&';
  }
  // clang's numbers for the address spaces of LDS and scratch.
  const u64 space = number_of(die, dwarf::DW_AT_address_class);
  if (space != 3 && space != 5) return type;
  type.aperture = space == 3 ? shared_aperture : private_aperture;
  type.size = 4;
  type.number = find_number_type("u32");
  return type;
}

TypePointer describe(llvm::DWARFDie die, unsigned depth) {
  if (!die || depth > deepest) return share({});
  const char* name = die.getShortName();
  Type type{.name = name != nullptr ? name : "{...}",
            .size = number_of(die, dwarf::DW_AT_byte_size),
            .die = die};
  const auto inner = [&] { return describe(type_die_of(die), depth + 1); };
  switch (die.getTag()) {
    case dwarf::DW_TAG_base_type: return share(base_type(die, type));
    case dwarf::DW_TAG_pointer_type:
    case dwarf::DW_TAG_reference_type:
    case dwarf::DW_TAG_rvalue_reference_type: return share(pointer_like(die, inner()));
    case dwarf::DW_TAG_structure_type:
    case dwarf::DW_TAG_class_type:
    case dwarf::DW_TAG_union_type: type.kind = Kind::record; return share(type);
    case dwarf::DW_TAG_enumeration_type:
      type.number = find_number_type(NumberType::Kind::signed_integer, type.size);
      if (type.number != nullptr) type.kind = Kind::enumeration;
      return share(type);
    case dwarf::DW_TAG_array_type: {
      TypePointer array = inner();
      for (const llvm::DWARFDie range : llvm::reverse(die.children()))
        array = array_type(array, number_of(range, dwarf::DW_AT_count));
      return array;
    }
    case dwarf::DW_TAG_typedef: {
      Type named = *inner();
      named.name = type.name;
      return share(named);
    }
    case dwarf::DW_TAG_subroutine_type: return share({});
    default: return inner();
  }
}

}  // namespace

std::vector<Type::Member> Type::members() const {
  std::vector<Member> all;
  for (const llvm::DWARFDie child : die) {
    const bool is_member =
        child.getTag() == dwarf::DW_TAG_member && !child.find(dwarf::DW_AT_declaration);
    if (!is_member && child.getTag() != dwarf::DW_TAG_inheritance) continue;
    const char* own = child.getShortName();
    const u64 first_bit = number_of(child, dwarf::DW_AT_data_bit_offset);
    all.push_back({own != nullptr ? own : "", type_of_entry(child),
                   number_of(child, dwarf::DW_AT_data_member_location) + first_bit / 8,
                   static_cast<unsigned>(first_bit % 8),
                   static_cast<unsigned>(number_of(child, dwarf::DW_AT_bit_size))});
  }
  return all;
}

std::string Type::enumerator(i64 value) const {
  for (const llvm::DWARFDie child : die) {
    const auto own = child.find(dwarf::DW_AT_const_value);
    if (own && child.getShortName() != nullptr && number->to_integer(own->getRawUValue()) == value)
      return child.getShortName();
  }
  return "";
}

TypePointer type_described_by(llvm::DWARFDie die) { return describe(die, 0); }

TypePointer type_of_entry(llvm::DWARFDie entry) { return type_described_by(type_die_of(entry)); }

TypePointer basic_type(std::string_view name) {
  static const std::map<std::string_view, std::string_view> c_names{{"char", "i8"},
                                                                    {"short", "i16"},
                                                                    {"int", "i32"},
                                                                    {"long", "i64"},
                                                                    {"long long", "i64"},
                                                                    {"unsigned char", "u8"},
                                                                    {"unsigned short", "u16"},
                                                                    {"unsigned", "u32"},
                                                                    {"unsigned int", "u32"},
                                                                    {"unsigned long", "u64"},
                                                                    {"size_t", "u64"},
                                                                    {"unsigned long long", "u64"},
                                                                    {"half", "f16"},
                                                                    {"_Float16", "f16"},
                                                                    {"float", "f32"},
                                                                    {"double", "f64"}};
  if (name == "void") return share({});
  const auto known = c_names.find(name);
  const NumberType* number = find_number_type(known != c_names.end() ? known->second : name);
  if (number == nullptr) return nullptr;
  return share({Kind::number, std::string(name), number->size, number});
}

TypePointer pointer_type(TypePointer target) {
  std::string name = target->name + (target->name.ends_with('*') ? "*" : " *");
  return share({Kind::pointer, std::move(name), 8, find_number_type("u64"), std::move(target)});
}

TypePointer array_type(TypePointer element, u64 count) {
  std::string name = element->name;
  name.insert(std::min(name.find('['), name.size()), cat('[', count, ']'));
  const u64 size = count * element->size;
  return share({Kind::array, std::move(name), size, nullptr, std::move(element)});
}

}  // namespace wavekiln::observe
