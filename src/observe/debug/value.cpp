#include "observe/debug/value.h"

#include <llvm/ADT/StringExtras.h>

#include "emu/memory/aperture.h"
#include "isa/effects.h"
#include "observe/debug/channel.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

using Kind = Type::Kind;
using Space = Storage::Space;

constexpr u64 most_elements_shown = 256;
constexpr u64 most_bytes_read = 1 << 20;

Diagnostic optimised_out() {
  return debug_error("the value was optimised out", "build with -O0 -g, or read its register");
}

bool is_readable(const WaveMemory& memory, u64 address, u64 size) {
  const std::optional<Region> region = memory.device->region_before(address);
  return memory.arguments.holds(address, size) || memory.queue.holds(address, size) ||
         (region && region->holds(address, size));
}

std::string in_base(u64 bits, int base) {
  std::array<char, 64> text{};
  return {text.begin(), std::to_chars(text.begin(), text.end(), bits, base).ptr};
}

std::string number_text(const Type& type, u64 bits, char format) {
  using enum NumberType::Kind;
  const auto as = [&](NumberType::Kind kind) {
    const NumberType* other = find_number_type(kind, type.size);
    return (other != nullptr ? other : type.number)->to_string(bits);
  };
  switch (format) {
    case 'x': return hex(bits);
    case 'o': return '0' + in_base(bits, 8);
    case 't': return in_base(bits, 2);
    case 'd': return as(type.number->is_float() ? floating : signed_integer);
    case 'u': return as(unsigned_integer);
    case 'c': return cat(bits & 0xff, ' ', quote(std::string(1, static_cast<char>(bits))));
    case 'f': return type.number->is_float() ? type.number->to_string(bits) : as(floating);
    case 'h':
    case 'b': {
      std::vector<std::string> halves;
      for (u64 byte = 0; byte < type.size; byte += 2)
        halves.push_back(
            find_number_type(format == 'h' ? "f16" : "bf16")->to_string(bits >> 8 * byte));
      return halves.size() == 1 ? halves[0] : cat('{', join(halves), '}');
    }
    default: break;
  }
  if (type.kind == Kind::boolean) return bits != 0 ? "true" : "false";
  if (type.kind == Kind::pointer) return cat('(', type.name, ") ", hex(bits));
  const std::string name =
      type.kind == Kind::enumeration ? type.enumerator(type.number->to_integer(bits)) : "";
  return name.empty() ? type.number->to_string(bits) : name;
}

// `budget` counts down the numbers that may still be shown.
std::string text_of(const Value& value, const Wave& wave, char format, u64& budget) {
  const Type& type = *value.type;
  if (type.kind == Kind::nothing) return "void";
  if (!value.is_known()) return "<optimised out>";
  std::vector<std::string> parts;
  if (budget > 0) --budget;
  if (type.kind == Kind::array) {
    u64 index = 0;
    for (; index < type.count() && budget > 0; ++index)
      parts.push_back(
          text_of(value.part(type.element, index * type.element->size), wave, format, budget));
    return cat('{', join(parts), index < type.count() ? "...}" : "}");
  }
  if (type.kind == Kind::record) {
    for (const Type::Member& member : type.members()) {
      const std::string text =
          budget > 0 ? text_of(value.member(member, wave), wave, format, budget) : "...";
      parts.push_back(member.name.empty() ? text : cat(member.name, " = ", text));
    }
    return cat('{', join(parts), '}');
  }
  const Result<u64> bits = value.bits(wave);
  if (!bits) return cat('<', bits.error().message, '>');
  return type.kind == Kind::reference ? '@' + hex(bits.value())
                                      : number_text(type, bits.value(), format);
}

}  // namespace

Storage Storage::at(u64 address, unsigned lane) {
  if (address >> 32 == shared_aperture) return {Space::lds, static_cast<u32>(address)};
  if (address >> 32 == private_aperture) return {Space::scratch, static_cast<u32>(address), lane};
  return {Space::memory, address};
}

Storage Storage::of_register(unsigned number, unsigned lane) {
  if (number < isa::reg::first_vgpr) return {Space::scalar_registers, u64{4} * number};
  return {Space::vector_registers, u64{4} * (number - isa::reg::first_vgpr), lane};
}

u64 Storage::flat_address() const {
  if (space == Space::memory) return address;
  return u64{space == Space::lds ? shared_aperture : private_aperture} << 32 | address;
}

Result<std::vector<const std::byte*>> Storage::locate(const Wave& wave, u64 size) const {
  if (size > most_bytes_read)
    return debug_error("the value is larger than 1 MiB", "take a part of it");
  const WaveMemory& memory = wave.memory;
  // Each lane has a dword in turn.
  const auto dealt = [&](u64 base, u64 lanes) {
    return std::pair{base + u64{4} * lane, 4 * lanes};
  };
  std::pair<u64, u64> base_and_stride{0, 4};
  u64 limit = 0;
  switch (space) {
    case Space::memory: limit = is_readable(memory, address, size) ? UINT64_MAX : 0; break;
    case Space::lds:
      base_and_stride.first = memory.lds.base;
      limit = memory.lds.size;
      break;
    case Space::scratch:
      base_and_stride = dealt(memory.scratch.base, wave.lane_count());
      limit = memory.scratch.size / wave.lane_count();
      break;
    case Space::scalar_registers:
      base_and_stride.first = address_of(wave.slots.data());
      limit = u64{4} * isa::reg::first_vgpr;
      break;
    case Space::vector_registers:
      base_and_stride = dealt(address_of(&wave.rows[row::first_vgpr]), row_lanes);
      limit = u64{4} * (row::count - row::first_vgpr);
      break;
  }
  if (!fits(address, size, limit)) {
    constexpr std::array names{"memory", "LDS", "scratch", "SGPRs", "VGPRs"};
    return debug_error(cat("cannot read ", names[static_cast<u8>(space)], " at ", hex(address)),
                       "check the pointer and the index");
  }
  std::vector<const std::byte*> bytes;
  const auto [base, stride] = base_and_stride;
  for (u64 at = address; at < address + size; ++at)
    bytes.push_back(pointer_to(base + at / 4 * stride + at % 4));
  return bytes;
}

Value Value::of(TypePointer type, u64 bits) {
  Value value{std::move(type)};
  append_value(value.bytes, bits);
  value.bytes.resize(value.type->size);
  return value;
}

Result<Bytes> Value::read(const Wave& wave) const {
  if (!is_known()) return optimised_out();
  if (!storage) return bytes;
  Bytes copy;
  for (const std::byte* byte : TRY(storage->locate(wave, type->size))) copy.push_back(*byte);
  return copy;
}

Result<u64> Value::bits(const Wave& wave) const {
  if (type->number == nullptr) {
    return debug_error(cat("a value of type ", quote(type->name), " is not a number"),
                       "choose one of its members or elements");
  }
  Bytes all = TRY(read(wave));
  all.resize(sizeof(u64));
  return load<u64>(all.data());
}

Value Value::part(TypePointer part_type, u64 offset) const {
  Value result{std::move(part_type), storage};
  if (result.storage) result.storage->address += offset;
  if (!storage && fits(offset, result.type->size, bytes.size()))
    result.bytes = to_bytes(ByteView(bytes).subspan(offset, result.type->size));
  return result;
}

Value Value::member(const Type::Member& member, const Wave& wave) const {
  if (member.bits == 0 || member.type->number == nullptr) return part(member.type, member.offset);
  const u64 size = divide_up(member.first_bit + member.bits, 8);
  Result<Bytes> holder = part(array_type(basic_type("u8"), size), member.offset).read(wave);
  if (!holder || size > sizeof(u64)) return {member.type};
  holder->resize(sizeof(u64));
  const u64 top = load<u64>(holder->data()) << (64 - member.first_bit - member.bits);
  const bool is_signed = member.type->number->kind == NumberType::Kind::signed_integer;
  return of(member.type, is_signed ? static_cast<u64>(static_cast<i64>(top) >> (64 - member.bits))
                                   : top >> (64 - member.bits));
}

Result<Value> Value::target(const Wave& wave, unsigned lane) const {
  return Value{type->element, Storage::at(u64{type->aperture} << 32 | TRY(bits(wave)), lane)};
}

std::string Value::to_string(const Wave& wave, char format) const {
  u64 budget = most_elements_shown + 1;
  return text_of(*this, wave, format, budget) + (remark.empty() ? "" : cat(" <", remark, '>'));
}

}  // namespace wavekiln::observe
