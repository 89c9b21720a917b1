// Buffer loads and stores that convert. The format is the instruction's for tbuffer, and otherwise
// the resource's, so that not even the size of the access is known until it runs.
#include "emu/interpreter/elements.h"
#include "emu/interpreter/locate.h"
#include "emu/lower/addressing.h"
#include "emu/lower/memory_op.h"
#include "emu/lower/rows.h"
#include "emu/memory/buffer_resource.h"
#include "emu/ops/ops.h"
#include "emu/semantics/buffer_format.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

using sem::BufferFormat;

const Transfer& transfer_of(unsigned bytes) {
  if (bytes < 4) return bytes == 1 ? transfer_u8 : transfer_u16;
  return *std::array{&transfer_b32, &transfer_b64, &transfer_b96, &transfer_b128}[bytes / 4 - 1];
}

// How the components of an element lie in registers, and how they are converted.
struct Components {
  unsigned count;
  unsigned bits;  // Of a component in a register.
  unsigned first_bit;
  unsigned stride_bits = bits;
  bool zeroes_rest = false;  // Of the last register that a load writes.
  std::optional<u32> own_format{};

  // Empty if the resource has none, and then nothing is accessed.
  [[nodiscard]] std::optional<BufferFormat> format_in(const Wave& wave, const Step& step) const {
    const Processor& processor = *wave.shared.processor;
    const auto buffer = wave.get<BufferResource>(step.src[2]);
    if (!buffer.has_format(processor)) return std::nullopt;
    if (const auto format =
            sem::buffer_format(own_format.value_or(buffer.format(processor)), processor.family))
      return format;
    throw Fault{.rule = "illegal-instruction",
                .what = "did a formatted access with no valid format",
                .fix = "set the format in the instruction, or in the buffer's resource",
                .address = step.address};
  }

  void write(Lanes* data, unsigned lane, const std::array<u32, 4>& values) const {
    if (zeroes_rest) data[(count - 1) * stride_bits / 32][lane] = 0;
    for (unsigned index = 0; index < count; ++index) {
      set_element(data, lane, first_bit + index * stride_bits, stride_bits,
                  values[index] & (UINT32_MAX >> (32 - bits)));
    }
  }

  // A register holds a float, unless the format is an integer.
  [[nodiscard]] BufferFormat in_register(const BufferFormat& format) const {
    return {{static_cast<u8>(bits)},
            format.is_integer() ? format.number : sem::NumberFormat::floating};
  }

  static u32 converted(u32 code, const BufferFormat& from, unsigned from_bits,
                       const BufferFormat& to, unsigned to_bits) {
    if (from.number == to.number && from_bits == to_bits) return code;
    return to.write(from.read(code, from_bits), to_bits);
  }

  // A channel is stored from the first component that a load would fill from it, as BGRA needs.
  [[nodiscard]] unsigned source_of(unsigned channel, const BufferResource& buffer) const {
    for (unsigned component = 0; component < 4 && !own_format; ++component) {
      if (buffer.selector(component) == 4 + channel) return component;
    }
    return channel;
  }

  // Channels that the instruction lacks get zero, or on RDNA 4 its first.
  void pack(Wave& wave, const Step& step, const BufferFormat& format, unsigned lane) const {
    unsigned at = 0;
    for (unsigned channel = 0; channel < 4 && format.widths[channel] != 0; ++channel) {
      const unsigned width = format.widths[channel];
      const unsigned component = source_of(channel, wave.get<BufferResource>(step.src[2]));
      const bool is_given = component < count;
      const u32 code = element_at(&wave.rows[step.src[0]], lane,
                                  first_bit + (is_given ? component : 0) * stride_bits, bits);
      const bool is_zero = !is_given && wave.shared.processor->family != Family::rdna4;
      set_element(&wave.rows[step.dst], lane, at, width,
                  is_zero ? 0 : converted(code, in_register(format), bits, format, width));
      at += width;
    }
  }

  void unpack(Wave& wave, const Step& step, const BufferFormat& format, unsigned lane) const {
    const auto buffer = wave.get<BufferResource>(step.src[2]);
    const bool is_in_range = wave.access.pattern != Access::Pattern::irregular ||
                             has_lane(wave.access.in_range[0], lane);
    const BufferFormat result = in_register(format);
    const u32 one = result.write(1, bits);
    std::array<u32, 8> selectable{0, one, 0, 0, 0, 0, 0, is_in_range ? one : 0};
    unsigned at = 0;
    for (unsigned channel = 0; channel < 4 && format.widths[channel] != 0; ++channel) {
      const unsigned width = format.widths[channel];
      selectable[4 + channel] = converted(element_at(&wave.rows[step.src[0]], lane, at, width),
                                          format, width, result, bits);
      at += width;
    }
    std::array<u32, 4> values{};
    for (unsigned index = 0; index < count; ++index)
      values[index] = selectable[own_format ? 4 + index : buffer.selector(index)];
    write(&wave.rows[step.dst], lane, values);
  }
};

// These instructions are rare, so they run the plainest of the host's handlers.
void run_as(const Handlers& handlers, Wave& wave, Step step) {
  step.run = for_host(handlers, HostSimd::baseline);
  run_alone(wave, step);
}

void locate_formatted(Wave& wave, const Step& step) {
  const auto format = step.data_as<Components>().format_in(wave, step);
  Access& access = wave.access;
  Step sized = step;
  sized.bytes = access.element_bytes = format ? format->bytes() : 0;
  if (!format) return;
  run_as(locate_element, wave, sized);
  // An element is in range as a whole or not at all.
  access.in_range.fill(LaneMask{access.in_range[(sized.bytes - 1) / 4]});
}

template <bool IsStore>
void move_element(Wave& wave, const Step& step) {
  if (wave.access.element_bytes == 0) return;
  const Transfer& transfer = transfer_of(wave.access.element_bytes);
  run_as((IsStore ? transfer.store : transfer.load)->handlers, wave, step);
}

void pack_element(Wave& wave, const Step& step) {
  const auto& components = step.data_as<Components>();
  if (const auto format = components.format_in(wave, step))
    for_each_lane_in(wave.exec(),
                     [&](unsigned lane) { components.pack(wave, step, *format, lane); });
}

void unpack_element(Wave& wave, const Step& step) {
  const auto& components = step.data_as<Components>();
  const auto format = components.format_in(wave, step);
  for_each_lane_in(wave.exec(), [&](unsigned lane) {
    format ? components.unpack(wave, step, *format, lane)
           : components.write(&wave.rows[step.dst], lane, {});
  });
}

Lowering lowering(Components form, bool is_store) {
  return [=](Emitter& emitter) {
    Components components = form;
    if (emitter.processor().has_unpacked_d16()) components.stride_bits = 32;
    components.zeroes_rest = !emitter.loads_keep_other_half();
    if (emitter.has(Field::format)) components.own_format = emitter.bits(Field::format);
    if (emitter.has(isa::loads_to_lds)) emitter.unsupported("with the lds bit");

    const MicroOp access =
        buffer_access(emitter, {.is_store = is_store, .data = emitter.keep(components)});
    const Place resource = access.src[2];
    const Place data =
        emitter.vgprs(Field::vdata, divide_up(components.count * components.stride_bits, 32));
    const Place raw = rows(emitter.temporary(4), 4);  // The element as it is in memory.

    emitter.emit(plain<locate_formatted, locating_in(isa::Space::buffer)>, access);
    if (is_store) {
      emitter.emit(plain<pack_element>,
                   {.dst = raw, .src = {data, {}, resource}, .data = access.data});
      return emitter.emit(plain<move_element<true>, storing>, {.src = {raw}});
    }
    emitter.emit(plain<move_element<false>, loading>, {.dst = raw});
    emitter.emit(plain<unpack_element, {.reads = state::access}>,
                 {.dst = data, .src = {raw, {}, resource}, .data = access.data});
    report_residency(emitter, data.count);
  };
}

}  // namespace

void add_formatted_memory_ops(Lowerings& table) {
  for (const bool is_store : {false, true}) {
    for (const char* prefix : {"buffer_", "tbuffer_"}) {
      const std::string start = cat(prefix, is_store ? "store" : "load", "_format_");
      for (unsigned count = 1; count <= 4; ++count) {
        const std::string_view components("xyzw", count);
        table.add(cat(start, components), lowering({count, 32, 0}, is_store));
        table.add(cat(start, "d16_", components), lowering({count, 16, 0}, is_store));
      }
      table.add(cat(start, "d16_hi_x"), lowering({1, 16, 16}, is_store));
    }
  }
}

}  // namespace wavekiln::emu
