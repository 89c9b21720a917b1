#include "emu/texture/objects.h"

namespace wavekiln::emu::tex {
namespace {

using Order = ChannelFormat::Order;
using Type = ChannelFormat::Type;
using enum Selector;
using enum sem::NumberFormat;

constexpr u32 set_of(std::initializer_list<Type> types) {
  u32 set = 0;
  for (const Type type : types) set |= 1U << static_cast<u32>(type);
  return set;
}

constexpr u32 bytes = set_of({Type::snorm8, Type::unorm8, Type::sint8, Type::uint8});
constexpr u32 fractions =
    set_of({Type::snorm8, Type::snorm16, Type::unorm8, Type::unorm16, Type::half, Type::single});
constexpr u32 unpacked =
    bytes | fractions | set_of({Type::sint16, Type::sint32, Type::uint16, Type::uint32});

struct Arrangement {
  Order order;
  unsigned channels;
  Selectors selectors;
  u32 types;
};

constexpr Arrangement arrangements[] = {
    {Order::a, 1, {zero, zero, zero, x}, unpacked},
    {Order::r, 1, {x, zero, zero, one}, unpacked},
    {Order::rg, 2, {x, y, zero, one}, unpacked},
    {Order::ra, 2, {x, zero, zero, y}, unpacked},
    {Order::rgb, 3, {z, y, x, one}, set_of({Type::unorm555, Type::unorm565, Type::unorm101010})},
    {Order::rgba, 4, {x, y, z, w}, unpacked},
    {Order::bgra, 4, {z, y, x, w}, bytes},
    {Order::argb, 4, {y, z, w, x}, bytes},
    {Order::srgba, 4, {x, y, z, w}, set_of({Type::unorm8})},
    {Order::intensity, 1, {x, x, x, x}, fractions},
    {Order::luminance, 1, {x, x, x, one}, fractions},
    {Order::depth, 1, {x, zero, zero, zero}, set_of({Type::unorm16, Type::single})},
};

// By Type. Those with one width repeat it for each channel.
constexpr sem::BufferFormat channel_types[] = {{{8}, snorm},
                                               {{16}, snorm},
                                               {{8}, unorm},
                                               {{16}, unorm},
                                               {{24}, unorm},
                                               {{5, 5, 5, 1}, unorm},
                                               {{5, 6, 5}, unorm},
                                               {{10, 10, 10, 2}, unorm},
                                               {{8}, sint},
                                               {{16}, sint},
                                               {{32}, sint},
                                               {{8}, sem::NumberFormat::uint},
                                               {{16}, sem::NumberFormat::uint},
                                               {{32}, sem::NumberFormat::uint},
                                               {{16}, floating},
                                               {{32}, floating}};

}  // namespace

std::optional<ImageResource> image_of_format(ChannelFormat format) {
  const auto type = static_cast<u32>(format.type);
  const auto* it = std::ranges::find(arrangements, format.order, &Arrangement::order);
  if (it == std::end(arrangements) || format.type > Type::single || (it->types >> type & 1) == 0)
    return std::nullopt;
  TexelFormat texel{channel_types[type], format.order == Order::srgba};
  if (texel.channels() == 1) std::fill_n(texel.widths.begin(), it->channels, texel.widths[0]);
  return ImageResource{.format = texel, .selectors = it->selectors};
}

ImageObject image_object(const ImageResource& image, ChannelFormat format,
                         const Processor& processor) {
  return {image.words(processor), format, image.size[0]};
}

ImageObject buffer_object(const ImageResource& image, ChannelFormat format,
                          const Processor& processor) {
  const u32 stride = image.format.bytes();
  const u32 code = code_of(image.format, processor);
  // GFX8 counts bytes, where the others count records.
  const u64 records = u64{image.size[0]} * (processor.major == 8 ? stride : 1);
  ImageResource::Words words{static_cast<u32>(image.base),
                             static_cast<u32>(image.base >> 32) | stride << 16,
                             static_cast<u32>(std::min<u64>(records, UINT32_MAX))};
  for (unsigned component = 0; component < 4; ++component)
    words[3] |= static_cast<u32>(image.selectors[component]) << 3 * component;
  words[3] |= processor.major < 10 ? code >> 6 << 12 | (code & 0xf) << 15 : code << 12;
  return {words, format, image.size[0]};
}

}  // namespace wavekiln::emu::tex
