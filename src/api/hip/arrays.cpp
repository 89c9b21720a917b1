#include "api/hip/arrays.h"

#include "api/hip/capture.h"

namespace wavekiln::hip {
namespace {

using Type = tex::ChannelFormat::Type;

enum ChannelKind : std::uint8_t { is_signed, is_unsigned, is_float };

struct Number {
  unsigned code;
  ChannelKind kind;
  int width;
  Type plain;
  Type normalised = plain;
};

constexpr Number channel_numbers[] = {
    {0x01, is_unsigned, 8, Type::uint8, Type::unorm8},
    {0x02, is_unsigned, 16, Type::uint16, Type::unorm16},
    {0x03, is_unsigned, 32, Type::uint32},
    {0x08, is_signed, 8, Type::sint8, Type::snorm8},
    {0x09, is_signed, 16, Type::sint16, Type::snorm16},
    {0x0a, is_signed, 32, Type::sint32},
    {0x10, is_float, 16, Type::half},
    {0x20, is_float, 32, Type::single},
};

Diagnostic bad_array(std::string message, std::string fix) {
  return {Status::invalid_argument, "bad-array", std::move(message), std::move(fix)};
}

Result<tex::Shape> shape_of(const ArrayDescription& it) {
  using enum ArrayDescription::Flag;
  const auto [width, height, depth] = it.size;
  if ((it.flags & ~(layered | for_surfaces | for_gathers)) != 0)
    return bad_array(cat("an array has the flags ", hex(it.flags)), "ROCm has no cube maps");
  const bool has_layers = (it.flags & layered) != 0;
  const bool is_plane = height != 0 && depth == 0;
  if (width == 0 || std::max(width, height) > tex::most_texels_across || depth > tex::most_slices ||
      (has_layers ? depth == 0 : height == 0 && depth != 0) ||
      ((it.flags & for_gathers) != 0 && !is_plane)) {
    return bad_array(cat("an array with the flags ", hex(it.flags), " cannot have ", width, " by ",
                         height, " by ", depth, " elements"),
                     "keep within the device's limits, and give zero for each axis that it lacks");
  }
  if (has_layers) return height == 0 ? tex::Shape::lines : tex::Shape::planes;
  if (height == 0) return tex::Shape::line;
  return is_plane ? tex::Shape::plane : tex::Shape::volume;
}

const void* add(HandleTable<const void*, ArrayState>& table, ArrayState array, bool is_mipmapped) {
  const auto& [size, format, flags] = array.description;
  array.header = {
      emu::pointer_to(array.image.base),
      format.bits(),
      0,
      {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y), static_cast<unsigned>(size.z)},
      {format.number, format.channels, 0, 0, flags}};
  if (is_mipmapped)
    array.header.rest = {0, array.image.last_level, flags, format.number, format.channels};
  const auto state = std::make_shared<ArrayState>(array);
  table.add_at(&state->header, state);
  return &state->header;
}

}  // namespace

ElementFormat ElementFormat::from(const ChannelBits& bits) {
  const auto channels = static_cast<unsigned>(std::ranges::count(bits.widths, bits.widths[0]));
  for (const Number& number : channel_numbers) {
    const ElementFormat format{number.code, channels};
    if (number.kind == bits.kind && format.bits().widths == bits.widths) return format;
  }
  return {};
}

ChannelBits ElementFormat::bits() const {
  const auto* found = std::ranges::find(channel_numbers, number, &Number::code);
  if (found == std::end(channel_numbers)) return {};
  ChannelBits bits{.kind = found->kind};
  std::fill_n(bits.widths.begin(), std::min(channels, 4U), found->width);
  return bits;
}

Result<tex::ChannelFormat> ElementFormat::as_read(bool is_normalised, bool is_srgb) const {
  using enum tex::ChannelFormat::Order;
  const auto* found = std::ranges::find(channel_numbers, number, &Number::code);
  if (found != std::end(channel_numbers) && (channels == 1 || channels == 2 || channels == 4)) {
    const tex::ChannelFormat format{is_normalised ? found->normalised : found->plain,
                                    channels == 1   ? r
                                    : channels == 2 ? rg
                                    : is_srgb       ? srgba
                                                    : rgba};
    if (tex::image_of_format(format)) return format;
  }
  return Diagnostic{Status::invalid_argument, "bad-format", "HIP has no textures of that format",
                    "use 1, 2 or 4 channels of the same 8, 16 or 32 bits, and sRGB only for four "
                    "unsigned bytes that are read as fractions"};
}

Result<const Processor*> texturing_processor(Process& process) {
  const Processor& processor = process.current().emulator.model().processor();
  if (tex::has_images(processor)) return &processor;
  return Diagnostic{
      Status::not_supported, "no-images",
      cat(processor.name, " has no texture unit, and so no arrays, textures or surfaces"),
      "use plain memory, or another device, such as emu:gfx90a or emu:gfx1100"};
}

Result<const void*> create_array(Process& process, const ArrayDescription& description,
                                 std::optional<unsigned> levels) {
  TRY(refuse_during_any_capture(process));
  DeviceState& device = process.current();
  ArrayState array{
      .description = description,
      .image =
          tex::image_of_format(TRY(description.format.as_read())).value_or(tex::ImageResource()),
      .processor = TRY(texturing_processor(process)),
      .device = device.number};
  tex::ImageResource& image = array.image;
  image.shape = TRY(shape_of(description));
  const auto [width, height, depth] = description.size;
  image.size = {static_cast<unsigned>(width), std::max<unsigned>(height, 1),
                std::max<unsigned>(depth, 1)};
  image.last_level = std::max(levels.value_or(1), 1U) - 1;
  if (std::cmp_greater_equal(image.last_level, std::bit_width(std::ranges::max(image.size))))
    return bad_array(cat("the array is too small for ", image.last_level + 1, " levels"),
                     "use fewer");

  const tex::Level last = array.level(image.last_level);
  const Buffer buffer = TRY(device.device.allocate(last.base + last.bytes(), MemoryKind::device));
  process.allocations.add({buffer, Allocation::Kind::device, device.number});
  image.base = emu::address_of(buffer.address());
  return add(levels ? process.mipmapped_arrays : process.arrays, array, levels.has_value());
}

const void* create_level(Process& process, const ArrayState& mipmapped, unsigned number) {
  const tex::Level level = mipmapped.level(number);
  ArrayState array = mipmapped;
  array.owns_memory = false;
  array.image.base = level.base;
  array.image.size = level.size;
  array.image.last_level = 0;
  Size3& size = array.description.size;
  size = {level.size[0], size.y != 0 ? level.size[1] : 0, size.z != 0 ? level.size[2] : 0};
  return add(process.arrays, array, /*is_mipmapped=*/false);
}

}  // namespace wavekiln::hip
