#include "emu/loader/image.h"

#include <algorithm>

#include <llvm/BinaryFormat/ELF.h>

#include "isa/stray_bits.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {
namespace {

using namespace llvm::ELF;

Diagnostic bad_relocation(const CodeObject& object, std::string_view problem) {
  return {Status::no_code_for_device, "bad-relocation",
          cat(object.name, " has a relocation ", problem),
          "link it with `wavekiln build` or `ld.lld -shared`"};
}

Result<> apply(const Relocation& relocation, const CodeObject& object, std::uint64_t base) {
  const Symbol& symbol = relocation.symbol;
  const std::uint64_t value = (symbol.is_defined ? base + symbol.address : 0) + relocation.addend;
  const auto put = [&](auto bits) -> Result<> {
    if (object.segment_holding(relocation.address, sizeof bits) == nullptr) {
      return bad_relocation(object, "outside its segments");
    }
    store(pointer_to(base + relocation.address), bits);
    return {};
  };
  switch (relocation.type) {
    case R_AMDGPU_NONE: return {};
    case R_AMDGPU_ABS32:
    case R_AMDGPU_ABS32_LO: return put(static_cast<std::uint32_t>(value));
    case R_AMDGPU_ABS32_HI: return put(static_cast<std::uint32_t>(value >> 32));
    case R_AMDGPU_ABS64: return put(value);
    case R_AMDGPU_RELATIVE64: return put(base + relocation.addend);
    default:
      return bad_relocation(object, cat("of type ", relocation.type, ", which no loader applies"));
  }
}

std::uint64_t size_of(const CodeObject& object) {
  std::uint64_t size = 0;
  for (const Segment& segment : object.segments)
    size = std::max(size, segment.address + segment.size);
  return size;
}

}  // namespace

Image::Image(const CodeObject& object, const TargetId& device,
             std::unique_ptr<AddressSpace::Claim> pages, LoadedImages& neighbours)
    : object_(object),
      device_(device),
      pages_(std::move(pages)),
      size_(size_of(object)),
      neighbours_(neighbours) {
  neighbours_.add(*this);
}

Image::~Image() { neighbours_.remove(*this); }

Result<std::unique_ptr<Image>> Image::load(const CodeObject& object, const TargetId& device,
                                           const DeviceMemory& memory, LoadedImages& neighbours) {
  std::uint64_t read_only_bytes = UINT64_MAX;
  for (const Segment& segment : object.segments) {
    if (segment.is_writable) read_only_bytes = std::min(read_only_bytes, segment.address);
  }
  auto pages = TRY(memory.allocate(size_of(object), Owner::module, read_only_bytes));
  for (const Segment& segment : object.segments) {
    std::memcpy(pointer_to(pages->base() + segment.address),
                object.bytes.data() + segment.file_offset, segment.file_size);
  }
  for (const Relocation& relocation : object.relocations)
    TRY(apply(relocation, object, pages->base()));
  return std::make_unique<Image>(object, device, std::move(pages), neighbours);
}

ByteView Image::code_at(std::uint64_t address) const {
  const Segment* segment = object_.segment_holding(address, 4);
  if (segment == nullptr || !segment->is_executable || address % 4 != 0) return {};
  return {pointer_to(base() + address), segment->address + segment->size - address};
}

isa::Decoder& Image::decoder(bool is_wave32) const {
  std::optional<isa::Decoder>& decoder = decoders_[is_wave32 ? 1 : 0];
  return decoder ? *decoder
                 : decoder.emplace(processor(), isa::exact_features(processor(), is_wave32));
}

std::optional<isa::Instruction> Image::decode(std::uint64_t address, bool is_wave32) const {
  const std::scoped_lock lock(mutex_);
  return isa::decode_as_card(decoder(is_wave32), code_at(address));
}

isa::Effects Image::effects(std::uint64_t address, bool is_wave32, isa::Banks banks) const {
  const std::scoped_lock lock(mutex_);
  auto instruction = isa::decode_as_card(decoder(is_wave32), code_at(address));
  if (!instruction) return {};
  isa::select_banks(*instruction, banks);
  return isa::effects_of_last(decoder(is_wave32), *instruction);
}

std::string Image::text(std::uint64_t address, bool is_wave32) const {
  const std::scoped_lock lock(mutex_);
  isa::Decoder& printer = decoder(is_wave32);
  const bool is_long = printer.processor().family == Family::cdna5;
  // The first word says little of one of gfx1250's longer instructions.
  if (is_long && isa::decode_as_card(printer, code_at(address))) return printer.print_last();
  return printer.print(code_at(address));
}

std::string Image::describe(std::uint64_t address, bool is_wave32) const {
  const Symbol* function = object_.function_at(address);
  const std::string place = function != nullptr
                                ? cat(quote(function->name), '+', hex(address - function->address))
                                : hex(address);
  return cat(place, ": ", text(address, is_wave32));
}

SourceLocation Image::source_of(std::uint64_t address) const {
  const std::scoped_lock lock(mutex_);
  return (lines_ ? *lines_ : lines_.emplace(object_.bytes)).at(address);
}

}  // namespace wavekiln::emu
