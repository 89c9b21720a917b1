#include "emu/texture/descriptors.h"

#include "support/bytes.h"
#include "support/text.h"

namespace wavekiln::emu::tex {
namespace {

constexpr f32 lod_unit = 256;

namespace image_field {
constexpr BitField base_low{0, 32}, base_high{32, 8}, tiling{116, 5}, type{124, 4};
constexpr BitField selector(unsigned component) { return {96 + 3 * component, 3}; }
constexpr u32 first_type = 8;
}  // namespace image_field

// The fields that move between generations. Sizes are held less one.
struct ImageLayout {
  BitField format, width, height;
  BitField depth{128, 13};
  BitField last_layer = depth;
  BitField pitch{};
  BitField first_layer;
  BitField first_level{108, 4};
  BitField last_level{112, 4};
  BitField least_lod{40, 12};
  u32 linear_tiling = 0;
};

ImageLayout image_layout(const Processor& processor) {
  if (processor.major < 10) {
    ImageLayout gcn{.format = {52, 10},
                    .width = {64, 14},
                    .height = {78, 14},
                    .pitch = {141, 16},
                    .first_layer = {160, 13}};
    if (processor.major == 9) return gcn;
    gcn.pitch.bits = 14;
    gcn.last_layer = {173, 13};
    gcn.linear_tiling = 8;  // In the table of tilings that Linux sets up.
    return gcn;
  }
  ImageLayout rdna{.format = {52, 9},
                   .width = {62, 14},
                   .height = {78, 14},
                   .pitch = {128, processor.isa_version() >= 10300 ? 14U : 0U},
                   .first_layer = {144, 13}};
  if (processor.major == 10) return rdna;
  rdna.format.bits = 8;
  rdna.least_lod = {187, 12};
  if (processor.major == 11) return rdna;
  return {.format = {49, 8},
          .width = {62, 16},
          .height = {78, 16},
          .depth = {128, 14},
          .pitch = {128, 16},
          .first_layer = {144, 14},
          .first_level = {57, 5},
          .last_level = {111, 5},
          .least_lod = {186, 13}};
}

namespace sampler_field {
constexpr BitField mode(unsigned axis) { return {3 * axis, 3}; }
constexpr BitField anisotropy{9, 3}, comparison{12, 3}, unnormalised{15, 1}, force_srgb{20, 1},
    truncates{27, 1}, keeps_to_face{28, 1}, reduction{29, 2}, lod_bias{64, 14}, magnifying{84, 1},
    minifying{86, 1}, anisotropic_filters{85, 3}, between_slices{88, 2}, between_levels{90, 2},
    border{126, 2};

BitField least_lod(const Processor& processor) { return {32, processor.major >= 12 ? 13U : 12U}; }
BitField greatest_lod(const Processor& processor) {
  const BitField least = least_lod(processor);
  return {least.first + least.bits, least.bits};
}
BitField skip_srgb(const Processor& processor) {
  if (processor.major == 8) return {};
  return {processor.major == 9 ? 108U : 31U, 1};
}
}  // namespace sampler_field

f32 lod_in(BitField field, std::span<const u32> words) {
  return static_cast<f32>(field.in(words)) / lod_unit;
}

void set_lod(BitField field, std::span<u32> words, f32 lod) {
  field.set(words, static_cast<u32>(
                       std::fmin(std::fmax(lod * lod_unit, 0), static_cast<f32>(field.mask()))));
}

}  // namespace

std::optional<ImageResource> ImageResource::from(const Words& words, const Processor& processor) {
  using namespace image_field;
  const ImageLayout layout = image_layout(processor);
  const u32 code = layout.format.in(words);
  if (type.in(words) < first_type || code == 0) return std::nullopt;
  const auto format = texel_format(code, processor);
  if (!format) throw Unsupported{cat("an image of format ", code)};
  if (tiling.in(words) != layout.linear_tiling) throw Unsupported{"a tiled image"};

  ImageResource image{.base = (base_low.in(words) | u64{base_high.in(words)} << 32) << 8,
                      .shape = static_cast<Shape>(type.in(words)-first_type),
                      .format = *format,
                      .last_level = std::min(layout.last_level.in(words), most_levels - 1),
                      .least_lod = lod_in(layout.least_lod, words)};
  if (image.shape >= Shape::multisampled) throw Unsupported{"a multisampled image"};
  image.first_level = std::min(layout.first_level.in(words), image.last_level);
  for (unsigned component = 0; component < 4; ++component)
    image.selectors[component] = static_cast<Selector>(selector(component).in(words));
  image.size[0] += layout.width.in(words);
  if (axes_of(image.shape) > 1) image.size[1] += layout.height.in(words);
  if (image.shape == Shape::volume) image.size[2] += layout.depth.in(words);
  if (has_layers(image.shape)) {
    image.size[2] += layout.last_layer.in(words);
    image.first_layer = std::min(layout.first_layer.in(words), image.size[2] - 1);
  }
  if (image.can_have_pitch(processor)) image.pitch = layout.pitch.in(words) + 1;
  return image;
}

ImageResource::Words ImageResource::words(const Processor& processor) const {
  using namespace image_field;
  const ImageLayout layout = image_layout(processor);
  Words words{};
  base_low.set(words, base >> 8);
  base_high.set(words, base >> 40);
  type.set(words, first_type + static_cast<u32>(shape));
  tiling.set(words, layout.linear_tiling);
  for (unsigned component = 0; component < 4; ++component)
    selector(component).set(words, static_cast<u32>(selectors[component]));
  layout.format.set(words, code_of(format, processor));
  layout.width.set(words, size[0] - 1);
  layout.height.set(words, size[1] - 1);
  layout.depth.set(words, size[2] - 1);
  if (has_layers(shape)) layout.last_layer.set(words, size[2] - 1);
  if (can_have_pitch(processor)) layout.pitch.set(words, std::max(pitch, size[0]) - 1);
  layout.first_layer.set(words, first_layer);
  layout.first_level.set(words, first_level);
  layout.last_level.set(words, last_level);
  set_lod(layout.least_lod, words, least_lod);
  return words;
}

u32 ImageResource::row_alignment(const Processor& processor) {
  if (processor.major == 8) return 64;
  return processor.major >= 12 ? 128 : 256;
}

// RDNA keeps it where other shapes have their depth.
bool ImageResource::can_have_pitch(const Processor& processor) const {
  return processor.major < 10 || (shape <= Shape::plane && image_layout(processor).pitch.bits != 0);
}

Level ImageResource::level(unsigned number, const Processor& processor) const {
  Level level{.base = base, .size = size, .texel_bytes = format.bytes()};
  for (u32 texels = std::max(pitch, size[0]);; texels = level.size[0]) {
    level.row_bytes = align_up(texels * level.texel_bytes, row_alignment(processor));
    if (number-- == 0) return level;
    level.base += align_up(level.bytes(), base_alignment);
    for (unsigned axis = 0; axis < axes_of(shape); ++axis)
      level.size[axis] = std::max(level.size[axis] / 2, 1U);
  }
}

// A format with fewer than four channels repeats them.
Colour ImageResource::colour_of(const RawTexel& texel, unsigned wanted) const {
  Colour colour{};
  for (; wanted != 0; wanted &= wanted - 1) {
    const unsigned component = std::countr_zero(wanted);
    const Selector selector = selectors[component];
    unsigned channel = static_cast<unsigned>(selector) % 4;
    if (format.widths[channel] == 0) channel %= format.channels();
    if (selector == Selector::one) colour[component] = format.one();
    if (selector >= Selector::x) colour[component] = format.channel_of(texel, channel);
  }
  return colour;
}

// A channel takes the first component that a load would fill from it.
RawTexel ImageResource::texel_of(const Colour& colour) const {
  RawTexel texel{};
  for (unsigned channel = 0; channel < format.channels(); ++channel) {
    const auto* source = std::ranges::find(selectors, static_cast<Selector>(4 + channel));
    if (source != selectors.end())
      format.set_channel(texel, channel, colour[source - selectors.begin()]);
  }
  return texel;
}

Sampler Sampler::from(const Words& words, const Processor& processor) {
  namespace field = sampler_field;
  const auto filter = [&](BitField is_linear) {
    return is_linear.in(words) != 0 ? Filter::linear : Filter::point;
  };
  if (field::border.in(words) == 3) throw Unsupported{"a table of border colours"};
  Sampler sampler{
      .is_unnormalised = field::unnormalised.in(words) != 0,
      .magnifying = filter(field::magnifying),
      .minifying = filter(field::minifying),
      .between_slices = static_cast<Filter>(field::between_slices.in(words)),
      .between_levels = static_cast<Filter>(field::between_levels.in(words)),
      .least_lod = lod_in(field::least_lod(processor), words),
      .greatest_lod = lod_in(field::greatest_lod(processor), words),
      .lod_bias = static_cast<f32>(sem::keep_low(from_bits<i32>(field::lod_bias.in(words)),
                                                 field::lod_bias.bits)) /
                  lod_unit,
      .border = static_cast<Border>(field::border.in(words)),
      .reduction = static_cast<Reduction>(field::reduction.in(words)),
      .comparison = static_cast<u8>(field::comparison.in(words)),
      .truncates = field::truncates.in(words) != 0,
      .keeps_to_face = field::keeps_to_face.in(words) != 0,
      .is_anisotropic =
          field::anisotropy.in(words) != 0 && (field::anisotropic_filters.in(words) & 0b101) != 0};
  for (unsigned axis = 0; axis < 3; ++axis)
    sampler.modes[axis] = static_cast<AddressMode>(field::mode(axis).in(words));
  if (field::force_srgb.in(words) != 0) sampler.takes_as_srgb = true;
  if (field::skip_srgb(processor).in(words) != 0) sampler.takes_as_srgb = false;
  return sampler;
}

Sampler::Words Sampler::words(const Processor& processor) const {
  namespace field = sampler_field;
  Words words{};
  for (unsigned axis = 0; axis < 3; ++axis)
    field::mode(axis).set(words, static_cast<u32>(modes[axis]));
  field::unnormalised.set(words, is_unnormalised ? 1 : 0);
  field::magnifying.set(words, magnifying == Filter::linear ? 1 : 0);
  field::minifying.set(words, minifying == Filter::linear ? 1 : 0);
  field::between_slices.set(words, static_cast<u32>(between_slices));
  field::between_levels.set(words, static_cast<u32>(between_levels));
  set_lod(field::least_lod(processor), words, least_lod);
  set_lod(field::greatest_lod(processor), words, greatest_lod);
  field::lod_bias.set(
      words, bits_of(static_cast<i32>(std::fmin(std::fmax(lod_bias, -32.0F), 31.0F) * lod_unit)));
  field::border.set(words, static_cast<u32>(border));
  return words;
}

}  // namespace wavekiln::emu::tex
