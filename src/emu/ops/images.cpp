// Loads, stores, atomics, samples, gathers and queries of images. Micro-ops have the addresses in
// src[0], the resource in src[1] and the sampler in src[2].
#include "emu/interpreter/atomics.h"
#include "emu/interpreter/elements.h"
#include "emu/lower/memory_op.h"
#include "emu/ops/ops.h"
#include "emu/ops/texture_unit.h"
#include "emu/texture/sampling.h"

namespace wavekiln::emu {
namespace {

using tex::Colour;
using tex::RawTexel;
using tex::Shape;
using tex::Texture;

// Where a sample's level of detail comes from.
enum class Detail : u8 { zero, given, quad, biased_quad, gradients, coarse_gradients };
enum class Packing : u8 { converted, raw, raw_signed };

struct ImageForm {
  // From the opcode.
  bool has_level = false;
  Packing packing{};
  Detail detail{};
  bool gathers = false;
  bool compares = false;
  bool has_least_lod = false;
  bool has_offset = false;
  bool has_short_gradients = false;

  // From the operands.
  std::optional<Shape> shape{};  // Before GFX10 it is the image's.
  bool has_layer = false;
  bool is_unnormalised = false;
  bool has_short_addresses = false;
  bool has_short_resource = false;
  bool has_halves = false;
  unsigned stride_bits = 32;  // Between the components of the data.
  unsigned mask = 0;

  [[nodiscard]] unsigned component_count() const { return gathers ? 4 : std::popcount(mask); }
  [[nodiscard]] unsigned data_dwords() const {
    return divide_up(component_count() * stride_bits, 32);
  }
};

// Null if the resource describes nothing. Most instructions use the image that the last one did.
const Texture* texture_for(const Wave& wave, const Step& step) {
  thread_local struct {
    tex::ImageResource::Words words{};
    const Processor* processor = nullptr;
    std::optional<Texture> texture;
  } last;
  tex::ImageResource::Words words{};
  std::copy_n(&wave.slots[step.src[1]], step.data_as<ImageForm>().has_short_resource ? 4 : 8,
              words.begin());
  const Processor& processor = *wave.shared.processor;
  if (words != last.words || &processor != last.processor) {
    const auto resource = tex::ImageResource::from(words, processor);
    last = {words, &processor, std::nullopt};
    if (resource) last.texture.emplace(*resource, processor);
  }
  return last.texture ? &*last.texture : nullptr;
}

// Takes the parts of one lane's address in order.
class AddressReader {
 public:
  AddressReader(const Wave& wave, const Step& step, unsigned lane)
      : rows_(&wave.rows[step.src[0]]), lane_(lane) {}

  u32 integer(bool is_short) {
    const u32 value = rows_[half_ / 2][lane_] >> half_ % 2 * 16;
    half_ += is_short ? 1 : 2;
    return is_short ? value & 0xffff : value;
  }
  f32 number(bool is_short) {
    const u32 bits = integer(is_short);
    return is_short ? f32{from_bits<f16>(bits)} : from_bits<f32>(bits);
  }
  tex::Vector vector(unsigned count, bool is_short) {
    tex::Vector all{};
    for (unsigned axis = 0; axis < count; ++axis) all[axis] = number(is_short);
    return all;
  }
  void end_dword() { half_ += half_ % 2; }

 private:
  const Lanes* rows_;
  unsigned lane_;
  unsigned half_ = 0;
};

// One instruction's work on an image that exists.
class ImageAccess {
 public:
  ImageAccess(Wave& wave, const Step& step, const Texture& texture)
      : form(step.data_as<ImageForm>()),
        step(of_size(step, texture.levels[0].texel_bytes)),
        wave_(wave),
        texture_(texture),
        axes_(tex::axes_of(form.shape.value_or(texture.shape))),
        has_layer_(form.shape ? tex::has_layers(*form.shape)
                              : texture.shape == Shape::cube || (form.has_layer && axes_ < 3)) {}

  // Zero if it is outside the image.
  [[nodiscard]] u64 texel_address(unsigned lane) const {
    AddressReader reader(wave_, step, lane);
    std::array<u32, 3> at{};
    for (unsigned axis = 0; axis < axes_; ++axis)
      at[axis] = reader.integer(form.has_short_addresses);
    if (has_layer_) at[2] = reader.integer(form.has_short_addresses);
    return texture_.address_of(at, form.has_level ? reader.integer(form.has_short_addresses) : 0);
  }

  [[nodiscard, gnu::always_inline]] RawTexel read(u64 address, unsigned lane) const {
    require_region(wave_, step, address, step.bytes, lane);
    RawTexel texel{};
    const std::byte* from = pointer_to(address);
    switch (step.bytes) {
      case 1: return {load<u8>(from)};
      case 2: return {load<u16>(from)};
      case 4: return {load<u32>(from)};
      default: std::memcpy(texel.data(), from, step.bytes); return texel;
    }
  }

  const ImageForm& form;
  const Step step;

 protected:
  Wave& wave_;
  const Texture& texture_;
  unsigned axes_;
  bool has_layer_;
};

class Sampling : public ImageAccess {
 public:
  struct Request {
    tex::SamplePoint point;
    f32 reference = 0;
    f32 bias = 0;
    f32 least_lod = -HUGE_VALF;
    tex::Vector across{}, down{};
  };

  Sampling(Wave& wave, const Step& step, const Texture& texture)
      : ImageAccess(wave, step, texture),
        sampler(
            tex::Sampler::from(wave.get<tex::Sampler::Words>(step.src[2]), *wave.shared.processor)),
        view_(texture) {
    sampler.is_unnormalised |= form.is_unnormalised;
    if (sampler.takes_as_srgb && view_.format.number == sem::NumberFormat::unorm)
      view_.format.is_srgb = *sampler.takes_as_srgb;
  }

  [[nodiscard]] unsigned most_taps() const {
    if (form.gathers) return 4;
    const bool blends = std::max({sampler.magnifying, sampler.minifying, sampler.between_slices}) >=
                        tex::Filter::linear;
    return (blends ? 1U << axes_ : 1) * (sampler.between_levels == tex::Filter::linear ? 2 : 1);
  }

  // Without gradients, the four lanes of a quad stand for two rows of two pixels.
  [[nodiscard]] f32 lod_of(const Request& own, unsigned lane) const {
    if (form.detail <= Detail::given) return own.point.lod + sampler.lod_bias;
    const unsigned first = lane - lane % 4;
    Request source = form.detail == Detail::gradients ? own : request_of(first);
    if (form.detail <= Detail::biased_quad) {
      const tex::Vector right = request_of(first + 1).point.at;
      const tex::Vector below = request_of(first + 2).point.at;
      for (unsigned axis = 0; axis < axes_; ++axis) {
        source.across[axis] = right[axis] - source.point.at[axis];
        source.down[axis] = below[axis] - source.point.at[axis];
      }
    }
    return std::max(
        tex::lod_of(texture_, sampler, source.across, source.down) + own.bias + sampler.lod_bias,
        own.least_lod);
  }

  [[nodiscard, gnu::always_inline]] Request request_of(unsigned lane) const {
    const bool is_short = form.has_short_addresses;
    AddressReader reader(wave_, step, lane);
    Request request{{.axes = axes_}};
    if (form.has_offset) {
      const u32 offsets = reader.integer(/*is_short=*/false);
      for (unsigned axis = 0; axis < 3; ++axis)
        request.point.offset[axis] = sem::keep_low(from_bits<i32>(offsets >> 8 * axis), 6);
    }
    if (form.detail == Detail::biased_quad) request.bias = reader.number(is_short);
    reader.end_dword();
    if (form.compares) request.reference = reader.number(/*is_short=*/false);
    if (form.detail >= Detail::gradients) {
      for (tex::Vector* gradient : {&request.across, &request.down}) {
        *gradient = reader.vector(axes_, form.has_short_gradients);
        reader.end_dword();
      }
    }
    request.point.at = reader.vector(axes_, is_short);
    if (has_layer_) request.point.layer = reader.number(is_short);
    if (form.detail == Detail::given) request.point.lod = reader.number(is_short);
    if (form.has_least_lod) request.least_lod = reader.number(is_short);
    return request;
  }

  void find(tex::Taps& taps, Request& request, unsigned lane) const {
    const bool needs_lod =
        sampler.magnifying != sampler.minifying || sampler.is_anisotropic ||
        (texture_.level_count > 1 && sampler.between_levels != tex::Filter::none);
    if (needs_lod) request.point.lod = lod_of(request, lane);
    (form.gathers ? tex::find_corners : tex::find_taps)(taps, texture_, sampler, request.point);
  }

  [[nodiscard]] Colour result(unsigned lane) const {
    Request request = request_of(lane);
    tex::Taps taps;
    find(taps, request, lane);
    const auto colour_at = [&](u64 address) {
      Colour colour = address != 0
                          ? view_.colour_of(read(address, lane), form.compares ? 1 : form.mask)
                          : tex::border_of(texture_, sampler);
      if (form.compares) colour.fill(tex::compared(sampler, request.reference, colour[0]));
      return colour;
    };
    if (taps.count == 1) return colour_at(taps.all[0].address);

    std::array<Colour, tex::Taps::most> colours;
    for (unsigned tap = 0; tap < taps.count; ++tap) colours[tap] = colour_at(taps.all[tap].address);
    Colour result{};
    for (unsigned index = 0; index < 4; ++index) {
      if (form.gathers) {
        result[index] = colours[index][std::countr_zero(form.mask)];
      } else if (sem::is_bit_set(form.mask, index)) {
        result[index] = tex::combined(sampler, taps, colours, index);
      }
    }
    return result;
  }

  tex::Sampler sampler;

 private:
  tex::ImageResource view_;
};

// Writes each lane's chosen components to dst, or zeros if there is no image. `make` gives the
// function from a lane to its colour.
void give_colours(Wave& wave, const Step& step, auto make) {
  const auto& form = step.data_as<ImageForm>();
  Lanes* data = &wave.rows[step.dst];
  std::fill_n(data, form.data_dwords(), Lanes{});
  const Texture* texture = texture_for(wave, step);
  if (texture == nullptr) return;
  const auto colour_of = make(*texture);
  for_each_lane_in(wave.exec(), [&](unsigned lane) {
    const Colour colour = colour_of(lane);
    unsigned at = 0;
    for (unsigned left = form.gathers ? 0xf : form.mask; left != 0; left &= left - 1) {
      const u32 value = colour[std::countr_zero(left)];
      data[at / 32][lane] |= (form.has_halves ? texture->format.to_half(value) : value) << at % 32;
      at += form.stride_bits;
    }
  });
}

void locate_texel(Wave& wave, const Step& step) {
  const Texture* texture = texture_for(wave, step);
  if (texture == nullptr) return locate_lanes(wave, step, 0, [](unsigned) { return 0; });
  const ImageAccess access(wave, step, *texture);
  if (step.bytes != 0 && step.bytes != access.step.bytes)
    throw tex::Unsupported{"an atomic of another size than the image's texels"};
  locate_lanes(wave, access.step, access.step.bytes,
               [&](unsigned lane) { return access.texel_address(lane); });
}

void load_texel(Wave& wave, const Step& step) {
  give_colours(wave, step, [&](const Texture& texture) {
    return [&texture, access = ImageAccess(wave, step, texture)](unsigned lane) {
      const u64 address = access.texel_address(lane);
      RawTexel texel = address != 0 ? access.read(address, lane) : RawTexel{};
      if (access.form.packing == Packing::converted)
        return texture.colour_of(texel, access.form.mask);
      if (access.form.packing == Packing::raw_signed && access.step.bytes < 4)
        texel[0] = sem::keep_low(from_bits<i32>(texel[0]), 8 * access.step.bytes);
      return texel;
    };
  });
}

// From the data in src[0]. Components that it lacks get zero, or from GFX12 on its first.
void pack_texel(Wave& wave, const Step& step) {
  const auto& form = step.data_as<ImageForm>();
  const Texture* texture = texture_for(wave, step);
  if (texture == nullptr) return;
  for_each_lane_in(wave.exec(), [&](unsigned lane) {
    Colour colour{};
    for (unsigned index = 0, taken = 0; index < 4; ++index) {
      const bool is_given = sem::is_bit_set(form.mask, index);
      if (!is_given && wave.shared.processor->major < 12) continue;
      const u32 value =
          element_at(&wave.rows[step.src[0]], lane, (is_given ? taken++ : 0) * form.stride_bits,
                     form.has_halves ? 16 : 32);
      colour[index] = form.has_halves ? texture->format.from_half(value) : value;
    }
    const RawTexel texel = form.packing == Packing::converted ? texture->texel_of(colour) : colour;
    for (unsigned index = 0; index < 4; ++index) wave.rows[step.dst + index][lane] = texel[index];
  });
}

void store_texel(Wave& wave, const Step& step) {
  for_each_lane_in(wave.access.in_range[0], [&](unsigned lane) {
    const Lanes* raw = &wave.rows[step.src[0]];
    const RawTexel texel{raw[0][lane], raw[1][lane], raw[2][lane], raw[3][lane]};
    std::memcpy(pointer_to(wave.access.address[lane]), texel.data(), wave.access.element_bytes);
  });
}

void locate_tap(Wave& wave, const Step& step) {
  wave.access.element_bytes = 0;
  const Texture* texture = texture_for(wave, step);
  if (texture == nullptr) return;
  const Sampling sampling(wave, step, *texture);
  const unsigned tap = step.offset;
  if (tap >= sampling.most_taps()) return;
  locate_lanes(wave, sampling.step, sampling.step.bytes, [&](unsigned lane) {
    Sampling::Request request = sampling.request_of(lane);
    tex::Taps taps;
    sampling.find(taps, request, lane);
    return tap < taps.count ? taps.all[tap].address : 0;
  });
}

void sample(Wave& wave, const Step& step) {
  give_colours(wave, step, [&](const Texture& texture) {
    return
        [sampling = Sampling(wave, step, texture)](unsigned lane) { return sampling.result(lane); };
  });
}

// The level of detail that a sample would use, and the one that it would ask for.
void query_lod(Wave& wave, const Step& step) {
  give_colours(wave, step, [&](const Texture& texture) {
    return [&texture, sampling = Sampling(wave, step, texture)](unsigned lane) {
      const f32 lod = sampling.lod_of(sampling.request_of(lane), lane);
      return Colour{bits_of(tex::limited_lod(texture, sampling.sampler, lod)), bits_of(lod)};
    };
  });
}

// The size of a level, and how many levels there are.
void query_size(Wave& wave, const Step& step) {
  give_colours(wave, step, [&](const Texture& texture) {
    return [&](unsigned lane) {
      const u32 level =
          AddressReader(wave, step, lane).integer(step.data_as<ImageForm>().has_short_addresses);
      auto size = level < texture.level_count ? texture.levels[level].size : std::array<u32, 3>{};
      if (texture.shape == Shape::lines) std::swap(size[1], size[2]);
      return Colour{size[0], size[1], size[2], texture.level_count};
    };
  });
}

// Completes the opcode's form, and gives the operands that all micro-ops have.
MicroOp operands_of(Emitter& emitter, ImageForm& form) {
  const Processor& processor = emitter.processor();
  const auto is_set = [&](Field field) { return emitter.bits(field) != 0; };
  if (emitter.has(Field::dim)) form.shape = static_cast<Shape>(emitter.bits(Field::dim));
  if (form.shape >= Shape::multisampled) emitter.unsupported("on a multisampled image");
  form.has_layer = is_set(Field::da);
  form.is_unnormalised = is_set(Field::unorm);
  form.has_short_addresses = is_set(processor.major == 9 ? Field::r128 : Field::a16);
  form.has_short_gradients |= processor.major == 9 && form.has_short_addresses;
  form.has_short_resource = processor.major != 9 && is_set(Field::r128);
  form.has_halves = is_set(Field::d16);
  form.stride_bits = form.has_halves && !processor.has_unpacked_d16() ? 16 : 32;
  form.mask = std::max(emitter.bits(Field::dmask) & 0xf, 1U);
  // CDNA 2 has no other sample, and no gradients.
  if (processor.family == Family::cdna2 && form.detail == Detail::quad) form.detail = Detail::zero;
  return {.src = {address_rows(emitter), emitter.source_sgprs(Field::srsrc, 8),
                  emitter.has(Field::ssamp) ? emitter.source_sgprs(Field::ssamp, 4) : Place{}},
          .data = emitter.keep(form)};
}

// `locator` comes once for each place that a lane may read.
Lowering reading(ImageForm opcode, const Primitive& reader, const Primitive* locator = nullptr,
                 i32 places = 0) {
  return [=, &reader](Emitter& emitter) {
    ImageForm form = opcode;
    MicroOp op = operands_of(emitter, form);
    if (is_coherent(emitter)) emit_poll(emitter);
    for (; op.offset < places; ++op.offset) emitter.emit(*locator, op);
    const unsigned dwords = form.data_dwords();
    op.dst = rows(emitter.temporary(dwords), dwords);
    emitter.emit(reader, op);
    copy_rows(emitter, emitter.vgpr(Field::vdata, dwords), op.dst.first, dwords);
    // No page is ever missing.
    if (emitter.bits(Field::tfe) != 0 || emitter.bits(Field::lwe) != 0)
      copy_rows(emitter, emitter.vgpr(Field::vdata, dwords + 1) + dwords, row::zero);
  };
}

constexpr const Primitive& texel_locator = in_texture_unit<locate_texel, locating_texels>;

Lowering storing_lowering(ImageForm opcode) {
  return [=](Emitter& emitter) {
    ImageForm form = opcode;
    MicroOp op = operands_of(emitter, form);
    const Place raw = rows(emitter.temporary(4), 4);
    emitter.emit(in_texture_unit<pack_texel, {}>,
                 {.dst = raw,
                  .src = {emitter.vgprs(Field::vdata, form.data_dwords()), op.src[1]},
                  .data = op.data});
    op.is_store = true;
    emitter.emit(texel_locator, op);
    emitter.emit(plain<store_texel, storing>, {.src = {raw}});
  };
}

// The mask says how many dwords the operands have together.
Lowering atomic_lowering(std::string_view name) {
  const auto named = [](std::string_view wanted) {
    const auto found = std::ranges::find(memory_atomics(), wanted, &AtomicOp::name);
    return found != memory_atomics().end() ? &found->atomic : nullptr;
  };
  return [narrow = named(name), wide = named(cat(name, "_x2"))](Emitter& emitter) {
    ImageForm form;
    MicroOp op = operands_of(emitter, form);
    const unsigned operands = narrow->signature.operand_count - 1;
    const unsigned dwords = form.component_count() > operands ? 2 : 1;
    if (form.component_count() != operands * dwords || (dwords == 2 && wide == nullptr))
      emitter.illegal("its dmask does not fit its operands");
    const Row data = emitter.vgpr(Field::vdata, operands * dwords);
    const auto locate = [&](Emitter& /*emitter*/, const MicroOp& access) {
      op.bytes = access.bytes;
      op.is_store = true;
      emitter.emit(texel_locator, op);
    };
    emit_atomic(emitter, locate, dwords == 2 ? *wide : *narrow,
                {data, static_cast<Row>(data + (operands - 1) * dwords)},
                returns_old(emitter) ? std::optional(data) : std::nullopt);
  };
}

// The decoder knows which of these combinations exist.
void add_samples(Lowerings& table) {
  constexpr std::pair<const char*, Detail> details[] = {
      {"", Detail::quad},    {"_b", Detail::biased_quad}, {"_l", Detail::given},
      {"_lz", Detail::zero}, {"_d", Detail::gradients},   {"_cd", Detail::coarse_gradients}};
  for (const auto [infix, detail] : details) {
    for (unsigned choices = 0; choices < 1 << 5; ++choices) {
      const auto has = [&](unsigned choice) { return sem::is_bit_set(choices, choice); };
      const ImageForm form{.detail = detail,
                           .gathers = has(0),
                           .compares = has(1),
                           .has_least_lod = has(2),
                           .has_offset = has(3),
                           .has_short_gradients = has(4)};
      table.add(cat(form.gathers ? "image_gather4" : "image_sample", form.compares ? "_c" : "",
                    infix, form.has_least_lod ? "_cl" : "", form.has_offset ? "_o" : "",
                    form.has_short_gradients ? "_g16" : ""),
                reading(form, in_texture_unit<sample, reading_texels>,
                        &in_texture_unit<locate_tap, locating_texels>,
                        form.gathers ? 4 : tex::Taps::most));
    }
  }
}

}  // namespace

void add_image_ops(Lowerings& table) {
  add_samples(table);
  for (const bool has_level : {false, true}) {
    for (const auto [suffix, packing] : {std::pair{"", Packing::converted},
                                         {"_pck", Packing::raw},
                                         {"_pck_sgn", Packing::raw_signed}}) {
      const ImageForm form{.has_level = has_level, .packing = packing};
      const std::string ending = cat(has_level ? "_mip" : "", suffix);
      table.add(cat("image_load", ending),
                reading(form, in_texture_unit<load_texel, reading_texels>, &texel_locator, 1));
      table.add(cat("image_store", ending), storing_lowering(form));
    }
  }
  for (const AtomicOp& op : memory_atomics())
    table.add(cat("image_atomic_", op.name), atomic_lowering(op.name));
  constexpr Behaviour asking{.reads = state::any_vgpr};
  table.add(
      {{"image_atomic_add_flt", atomic_lowering("add_f32")},
       {"image_atomic_min_flt", atomic_lowering("min_num_f32")},
       {"image_atomic_max_flt", atomic_lowering("max_num_f32")},
       {"image_get_resinfo", reading({}, in_texture_unit<query_size, asking>)},
       {"image_get_lod", reading({.detail = Detail::quad}, in_texture_unit<query_lod, asking>)}});
}

}  // namespace wavekiln::emu
