// The parsers on cut and damaged bytes. The sanitizer build is what makes these sharp.
#include <random>

#include "build/compile/message.h"
#include "diagnose/loader_rules.h"
#include "formats/container/image_size.h"
#include "isa/decoder.h"
#include "support/expect.h"
#include "wavekiln/compile.h"

namespace wavekiln {
namespace {

const TargetId device = TargetId::parse("gfx906").value().as_device();

Bytes image(Format format) {
  return compile(TESTS_DIR "/conformance/kernels.ll", {.target = "gfx906", .format = format})
      ->bytes;
}

TEST(DamagedInput, ACutImageIsRefused) {
  for (const Bytes& whole : {image(Format::bin), image(Format::fatbin)}) {
    EXPECT_EQ(select_code(whole, "it", device)->kernels.size(), 6U);
    for (std::size_t size = 0; size < whole.size(); size += 37) {
      EXPECT_FALSE(select_code(to_bytes(ByteView(whole).first(size)), "it", device)) << size;
    }
  }
}

TEST(DamagedInput, AChangedImageLoadsOrIsExplained) {
  std::mt19937 random(1);
  for (const Bytes& whole : {image(Format::bin), image(Format::fatbin)}) {
    int refused = 0;
    for (int round = 0; round < 3000; ++round) {
      Bytes changed = whole;
      for (int count = 0; count < 3; ++count)
        changed[random() % changed.size()] = static_cast<std::byte>(random());
      const auto result = select_code(changed, "it", device);
      if (result) continue;
      ++refused;
      EXPECT_NE(result.error().fix, "");
    }
    EXPECT_GT(refused, 100);
  }
}

TEST(DamagedInput, AnImageIsMeasuredWithoutReadingPastIt) {
  for (const Bytes& whole : {image(Format::bin), image(Format::fatbin)}) {
    // The address sanitizer sees any read of the bytes that are only claimed to be there.
    EXPECT_EQ(first_image_in({whole.data(), whole.size() + 100'000}).size(), whole.size());
  }
}

TEST(DamagedInput, MetadataMayHaveItsKeysInAnyOrderButNotTwice) {
  const auto with_keys = [](char first, char second) {
    return parse_metadata(as_bytes(std::string{'\x82', '\xa1', first, 1, '\xa1', second, 2}));
  };
  EXPECT_TRUE(with_keys('a', 'b'));
  EXPECT_TRUE(with_keys('b', 'a'));
  EXPECT_FALSE(with_keys('a', 'a'));
}

TEST(DamagedInput, MetadataMayNotNestWithoutEnd) {
  const auto packed = [](std::size_t depth) {
    return "\x82\xa1x" + std::string(depth, '\x91') + "\x01\xae" + "amdhsa.kernels\x90";
  };
  EXPECT_TRUE(parse_metadata(as_bytes(packed(60))));
  EXPECT_FALSE(parse_metadata(as_bytes(packed(1'000'000))));
  EXPECT_TRUE(parse_version2_metadata(as_bytes("Version: [1, 0]")));
  EXPECT_FALSE(parse_version2_metadata(as_bytes("Version: " + std::string(1'000'000, '['))));
}

TEST(DamagedInput, ACutMessageIsRefused) {
  const std::string whole =
      encode(Outcome{.error = Diagnostic{.rule = "r"}, .output = "code", .dependencies = {"a"}});
  EXPECT_EQ(decode_outcome(whole).value_or(Outcome()).output, "code");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_FALSE(decode_outcome(whole.substr(0, size)));
}

void decode_random_words(const Processor& processor) {
  isa::Decoder decoder(processor, isa::exact_features(processor, processor.has_wave32));
  std::mt19937_64 random(1);
  for (int round = 0; round < 100'000; ++round) {
    std::array<std::uint64_t, 2> words{random(), random()};
    // SDWA and DPP are told by the low nine bits.
    if (round % 4 == 0) words[0] = (words[0] & ~0x1ffULL) | (0xf9 + round / 4 % 2);
    // A scalar instruction with a literal.
    if (round % 64 == 1) words[0] = (words[0] & ~0xff80'00ffULL) | 0xbe80'00ff;
    const ByteView code = std::as_bytes(std::span(words));
    const auto instruction = decoder.decode(code);
    const std::string text = decoder.print(code);
    ASSERT_TRUE(text.starts_with(instruction ? instruction->mnemonic : ".long")) << text;
  }
}

TEST(DamagedInput, AnyWordsDecodeAndPrintOrAreRefused) {
  for (const char* name : {"gfx906", "gfx950", "gfx1030", "gfx1100", "gfx1201"})
    decode_random_words(*find_processor(name));
}

}  // namespace
}  // namespace wavekiln
