// The quick conversions of 8-bit floats, against the general ones that they stand in for.
#include "emu/semantics/byte_float.h"

#include "support/expect.h"

namespace wavekiln::emu::sem {
namespace {

constexpr std::array byte_formats{format::fp8, format::bf8, format::fp8_fnuz, format::bf8_fnuz};

TEST(ByteFloat, EveryCodeWidensAlike) {
  for (const FloatFormat format : byte_formats) {
    for (u32 code = 0; code < 256; ++code) {
      const u64 both = widen_two_bytes(code << 16 | (255 - code) << 24, {{format, 16}});
      ASSERT_EQ(static_cast<u32>(both), encode(format::f32, decode(format, code))) << code;
      ASSERT_EQ(both >> 32, encode(format::f32, decode(format, 255 - code))) << code;
    }
  }
}

// Every boundary between two results is a multiple of 2^19, as an f32's bits.
TEST(ByteFloat, NumbersAroundEveryBoundaryNarrowAlike) {
  for (const FloatFormat format : byte_formats) {
    for (const bool saturates : {false, true}) {
      for (u32 step = 0; step < 3U << 13; ++step) {
        const u32 bits = (step / 3 << 19) + step % 3 - 1;
        ASSERT_EQ(narrow_to_byte(from_bits<f32>(bits), {format, saturates}),
                  encode(format, decode(format::f32, bits), {.saturates = saturates}))
            << std::hex << bits;
        for (const u32 random : {0U, 0x1000U, step * 0x9e37'79b9, UINT32_MAX}) {
          ASSERT_EQ(narrow_to_byte_at_random(from_bits<f32>(bits), random, {{format, saturates}}),
                    encode(format, decode(format::f32, bits), {true, random, saturates}))
              << std::hex << bits << ' ' << random;
        }
      }
    }
  }
}

}  // namespace
}  // namespace wavekiln::emu::sem
