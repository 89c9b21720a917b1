// Buffer loads and stores that convert. The format is the instruction's for tbuffer, and otherwise
// the resource's, so that not even the size of the access is known until it runs.
#include "emu/exec/elements.h"
#include "emu/exec/rows.h"
#include "emu/memory/addressing.h"
#include "emu/memory/buffer_resource.h"
#include "emu/memory/locate.h"
#include "emu/memory/lowering.h"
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

struct FormattedAccess {
  unsigned components;
  unsigned bits;  // Of a component in a register.
  unsigned first_bit;
  unsigned stride_bits = bits;
  bool zeroes_rest = false;  // Of the last register that a load writes.
  Step locate{};
  HostSimd simd{};
  std::optional<u32> own_format{};
  Row data = 0;
  Row raw = 0;  // Four temporaries for the element as it is in memory.

  void operator()(Wave& wave) const {
    const auto buffer = wave.get<BufferResource>(locate.scalar[1].slot);
    if (!buffer.has_format(*wave.processor)) return touch_nothing(wave);
    const auto format = sem::buffer_format(own_format.value_or(buffer.format(*wave.processor)),
                                           wave.processor->family);
    if (!format) {
      throw Fault{.rule = "illegal-instruction",
                  .what = "did a formatted access with no valid format",
                  .fix = "set the format in the instruction, or in the buffer's resource",
                  .address = locate.address};
    }
    const LaneMask in_range = run_locate(wave, format->bytes());
    const Transfer& transfer = transfer_of(format->bytes());
    if (locate.is_store) {
      for_each_lane_in(wave.exec(), [&](unsigned lane) { pack(wave, *format, lane); });
      return run_alone(wave, {.run = for_host(transfer.store, simd), .src = {raw}});
    }
    run_alone(wave, {.run = for_host(transfer.load, simd), .dst = raw});
    for_each_lane_in(wave.exec(), [&](unsigned lane) {
      unpack(wave, *format, buffer, lane, has_lane(in_range, lane));
    });
  }

  void touch_nothing(Wave& wave) const {
    if (locate.is_store) return;
    for_each_lane_in(wave.exec(), [&](unsigned lane) { write_components(wave, lane, {}); });
  }

  void write_components(Wave& wave, unsigned lane, const std::array<u32, 4>& values) const {
    if (zeroes_rest) wave.rows[data + (components - 1) * stride_bits / 32][lane] = 0;
    for (unsigned index = 0; index < components; ++index) {
      set_element(&wave.rows[data], lane, first_bit + index * stride_bits, stride_bits,
                  values[index] & (UINT32_MAX >> (32 - bits)));
    }
  }

  // An element is in range as a whole or not at all.
  LaneMask run_locate(Wave& wave, unsigned bytes) const {
    Step sized = locate;
    sized.bytes = bytes;
    run_alone(wave, sized);
    if (wave.access.pattern != Access::Pattern::irregular) return all_lanes;
    const LaneMask in_range = wave.access.in_range[(bytes - 1) / 4];
    wave.access.in_range.fill(in_range);
    return in_range;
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

  // Channels that the instruction lacks get zero, or on RDNA 4 its first.
  void pack(Wave& wave, const BufferFormat& format, unsigned lane) const {
    unsigned at = 0;
    for (unsigned channel = 0; channel < 4 && format.widths[channel] != 0; ++channel) {
      const unsigned width = format.widths[channel];
      const bool is_given = channel < components;
      const u32 code = element_at(&wave.rows[data], lane,
                                  first_bit + (is_given ? channel : 0) * stride_bits, bits);
      const bool is_zero = !is_given && wave.processor->family != Family::rdna4;
      set_element(&wave.rows[raw], lane, at, width,
                  is_zero ? 0 : converted(code, in_register(format), bits, format, width));
      at += width;
    }
  }

  void unpack(Wave& wave, const BufferFormat& format, const BufferResource& buffer, unsigned lane,
              bool is_in_range) const {
    const BufferFormat result = in_register(format);
    const u32 one = result.write(1, bits);
    std::array<u32, 8> selectable{0, one, 0, 0, 0, 0, 0, is_in_range ? one : 0};
    unsigned at = 0;
    for (unsigned channel = 0; channel < 4 && format.widths[channel] != 0; ++channel) {
      const unsigned width = format.widths[channel];
      selectable[4 + channel] =
          converted(element_at(&wave.rows[raw], lane, at, width), format, width, result, bits);
      at += width;
    }
    std::array<u32, 4> values{};
    for (unsigned index = 0; index < components; ++index)
      values[index] = selectable[own_format ? 4 + index : buffer.selector(index)];
    write_components(wave, lane, values);
  }
};

Lowering lowering(FormattedAccess form, bool is_store) {
  return [=](Emitter& emitter) {
    FormattedAccess access = form;
    if (emitter.processor().has_unpacked_d16()) access.stride_bits = 32;
    const unsigned dwords = divide_up(access.components * access.stride_bits, 32);
    access.locate = emitter.locator(for_host(locate_formatted, emitter.simd()),
                                    buffer_access(emitter, {.is_store = is_store}));
    access.simd = emitter.simd();
    access.zeroes_rest = !emitter.loads_keep_other_half();
    if (emitter.instruction().mnemonic.starts_with('t'))
      access.own_format = emitter.bits(Field::format);
    if (emitter.has(isa::loads_to_lds)) emitter.unsupported("with the lds bit");
    access.data = emitter.vgpr(Field::vdata, dwords);
    access.raw = emitter.temporary(4);
    emitter.emit_call(access);
    if (!is_store) report_residency(emitter, dwords);
  };
}

}  // namespace

void add_formatted_memory_ops(OpcodeTable& table) {
  for (const bool is_store : {false, true}) {
    for (const char* prefix : {"buffer_", "tbuffer_"}) {
      const std::string start = cat(prefix, is_store ? "store" : "load", "_format_");
      for (unsigned count = 1; count <= 4; ++count) {
        const std::string_view components("xyzw", count);
        table.emplace(cat(start, components), lowering({count, 32, 0}, is_store));
        table.emplace(cat(start, "d16_", components), lowering({count, 16, 0}, is_store));
      }
      table.emplace(cat(start, "d16_hi_x"), lowering({1, 16, 16}, is_store));
    }
  }
}

}  // namespace wavekiln::emu
