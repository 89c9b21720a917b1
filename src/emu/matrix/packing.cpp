#include "emu/matrix/packing.h"

#include "emu/semantics/accumulate.h"

namespace wavekiln::emu {
namespace {

namespace format = sem::format;

// Each `read` gets 64 bits that start with the element's.

struct Doubles {
  static f64 read(const Fragment& /*fragment*/, u64 bits) { return from_bits<f64>(bits); }
  static u64 write(const Fragment& /*fragment*/, f64 value) { return bits_of(value); }
};

// f32, and xf32 and bf16, which are its top bits.
struct Singles {
  static f64 read(const Fragment& fragment, u64 bits) {
    const u32 used = ~0U << (32 - fragment.type.format.value_or(format::f32).bits());
    return from_bits<f32>(static_cast<u32>(bits) << (32 - fragment.type.bits) & used);
  }
  static u32 write(const Fragment& fragment, f64 value) {
    const auto single = static_cast<f32>(value);
    return bits_of(fragment.flushes ? sem::flush(single) : single) >> (32 - fragment.type.bits);
  }
};

struct Halves {
  static f64 read(const Fragment& /*fragment*/, u64 bits) { return f32{from_bits<f16>(bits)}; }
  static u32 write(const Fragment& fragment, f64 value) {
    const bool is_limited = fragment.stays_finite && sem::is_finite(value);
    const f64 limited = is_limited ? std::clamp<f64>(value, -65504, 65504) : value;
    return bits_of(static_cast<f16>(static_cast<f32>(limited)));
  }
};

struct RoundedToBf16 {
  static u32 write(const Fragment& /*fragment*/, f64 value) {
    return sem::to_bf16(static_cast<f32>(value));
  }
};

struct WholeNumbers {
  static f64 read(const Fragment& fragment, u64 bits) {
    const u32 spare = 32 - fragment.type.bits;
    const u32 top = static_cast<u32>(bits) << spare;
    return fragment.type.is_signed ? from_bits<i32>(top) >> spare : from_bits<i32>(top >> spare);
  }
  // Adding this leaves the integer in the low bits of the fraction, where it wraps.
  static u32 write(const Fragment& /*fragment*/, f64 value) { return bits_of(value + 0x1.8p52); }
};

struct NarrowFloats {
  static f64 read(const Fragment& fragment, u64 bits) {
    return sem::decode(fragment.type.format.value_or(format::fp8), static_cast<u32>(bits));
  }
};

template <class Elements>
struct Unpack {
  static void run(auto batch, Wave& wave, const Step& step) {
    const auto fragment = step.data_as<Fragment>();
    UnpackedMatrix& to = wave.shared.matrix_unit->matrices[fragment.matrix];
    const int least = fragment.type.format.value_or(format::f32).least_exponent();
    const f64 smallest = fragment.flushes ? sem::power_of_two<f64>(least) : 0;
    const u64 kept = fragment.is_absolute ? ~sem::Format<f64>::sign : ~u64{0};
    for (unsigned slot = 0; slot < fragment.slots; ++slot) {
      const unsigned bit = fragment.first_bit + slot * fragment.stride_bits;
      const Lanes& low = wave.rows[fragment.first + bit / 32];
      const Lanes& high = wave.rows[fragment.first + (bit + fragment.type.bits - 1) / 32];
      const u64 flipped = fragment.is_negated[slot % 2] ? sem::Format<f64>::sign : 0;
      f64* values = &to.values[std::size_t{slot} * row_lanes];
      i32* exponents = &to.exponents[std::size_t{slot} * row_lanes];
      for_each_lane(Batch<std::min(batch(), strip_width)>(), [&](unsigned lane) {
        const u32 first = __builtin_elementwise_fshr(high[lane], low[lane], bit % 32);
        const f64 read = Elements::read(fragment, first | u64{high[lane]} << 32);
        const f64 flushed = sem::magnitude(read) < smallest ? read * 0 : read;
        values[lane] = from_bits<f64>((bits_of(flushed) & kept) ^ flipped);
        if (fragment.matrix != MatrixUnit::c)
          exponents[lane] = sem::stored_exponent(flushed, least);
      });
    }
  }
};

template <class Elements>
struct Pack {
  static void run(auto batch, Wave& wave, const Step& step) {
    const auto fragment = step.data_as<Fragment>();
    const UnpackedMatrix& from = wave.shared.matrix_unit->matrices[fragment.matrix];
    for (unsigned slot = 0; slot < fragment.slots; ++slot) {
      const unsigned bit = fragment.first_bit + slot * fragment.stride_bits;
      const u32 kept = fragment.type.bits == 16 ? 0xffff'0000 >> bit % 32 : 0;
      const f64* values = &from.values[std::size_t{slot} * row_lanes];
      Lanes* rows = &wave.rows[fragment.first + bit / 32];
      for_each_lane(Batch<std::min(batch(), strip_width)>(), [&](unsigned lane) {
        const auto bits = Elements::write(fragment, values[lane]);
        rows[0][lane] = (rows[0][lane] & kept) | static_cast<u32>(bits) << bit % 32;
        if constexpr (sizeof bits == 8) rows[1][lane] = bits >> 32;
      });
    }
  }
};

constexpr Behaviour unpacking{.writes = state::matrix_unit};
constexpr Behaviour packing{.reads = state::matrix_unit};

template <template <class> class Body, Behaviour Does>
const Primitive& for_wide_elements(const ElementType& type) {
  if (!type.format) return vectorised<Body<WholeNumbers>, Does>;
  if (type.format == format::f16) return vectorised<Body<Halves>, Does>;
  return type.bits == 64 ? vectorised<Body<Doubles>, Does> : vectorised<Body<Singles>, Does>;
}

}  // namespace

void emit_unpack(Emitter& emitter, const Fragment& fragment) {
  const bool is_narrow = fragment.type.format && fragment.type.bits <= 8;
  emitter.emit(is_narrow ? vectorised<Unpack<NarrowFloats>, unpacking>
                         : for_wide_elements<Unpack, unpacking>(fragment.type),
               {.src = {fragment.place()}, .data = emitter.keep(fragment)});
}

void emit_pack(Emitter& emitter, const Fragment& fragment) {
  emitter.emit(fragment.type.format == format::bf16
                   ? vectorised<Pack<RoundedToBf16>, packing>
                   : for_wide_elements<Pack, packing>(fragment.type),
               {.dst = fragment.place(), .data = emitter.keep(fragment)});
}

}  // namespace wavekiln::emu
