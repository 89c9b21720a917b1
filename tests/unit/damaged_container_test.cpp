// What the editing commands read, cut and damaged. The sanitizer build is what makes these sharp.
#include <random>

#include "diagnose/examination.h"
#include "edit/disasm/listing.h"
#include "edit/inspect/catalogue.h"
#include "edit/patch/parts.h"
#include "support/expect.h"
#include "support/file.h"
#include "support/program.h"
#include "support/temporary_folder.h"
#include "support/try.h"
#include "wavekiln/compile.h"

namespace wavekiln {
namespace {

Bytes damaged(Bytes bytes, std::mt19937& random) {
  for (int count = 0; count < 3; ++count) {
    // Most of a file is zeros, which matter less.
    std::size_t at = random() % bytes.size();
    for (int tries = 0; tries < 8 && bytes[at] == std::byte{0}; ++tries)
      at = random() % bytes.size();
    bytes[(at + random() % 2) % bytes.size()] = static_cast<std::byte>(random());
  }
  if (random() % 16 == 0) bytes.resize(random() % bytes.size());
  return bytes;
}

void expect_some_refused(const Bytes& whole, int rounds, auto use) {
  ASSERT_TRUE(use(whole));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    const Result<> result = use(damaged(whole, random));
    if (result) continue;
    ++refused;
    EXPECT_NE(result.error().fix, "");
  }
  EXPECT_GT(refused, rounds / 20);
  EXPECT_LT(refused, rounds);
}

TEST(DamagedContainer, ACodeObjectIsListedOrExplained) {
  disasm::Dictionaries dictionaries;
  const auto list = [&](const Bytes& bytes) -> Result<> {
    auto outline = TRY(disasm::Outline::lift(bytes, "it", dictionaries));
    TRY(write_listing(outline, dictionaries, [](std::string_view) { return Result<>(); }));
    TRY(CodeObjectSummary::read(bytes, "it", Arguments::skip));
    parts_of(outline, {}, dictionaries);
    keep_only(outline, std::vector<std::string>{"mix"});
    EXPECT_NE(packed_listing(outline), "");
    return {};
  };
  for (const Format format : {Format::bin, Format::object}) {
    const Binary code =
        compile(TESTS_DIR "/editing/mix.hip", {.target = "gfx942", .format = format}).value();
    expect_some_refused(code.bytes, 2000, list);
  }
}

TEST(DamagedContainer, AHostFileIsRewrittenOrExplained) {
  const Bytes larger(100'000);
  const auto rewrite = [&](const Bytes& bytes) -> Result<> {
    const Descriptor memory = TRY(file_in_memory(as_text(bytes)));
    const DeviceFile file = TRY(DeviceFile::open(memory.path()));
    EXPECT_NE(file.kind(), "");
    for (const Finding& finding : examine(file, {}).findings) EXPECT_NE(finding.diagnostic.fix, "");
    TRY(Selection::make(file, {.kernels = {"mix"}}));
    EXPECT_GT(TRY(file.with({{0, Patchwork(larger)}})).joined().size(), larger.size());
    return {};
  };
  const TemporaryFolder folder = TemporaryFolder::create().value();
  const Words cc{std::getenv("WAVEKILN"), "cc", "--offload-arch=gfx942", "-O2", "-fPIC"};
  const auto make = [&](Words command, const Words& more) {
    append(command, more);
    EXPECT_EQ(run_captured(command)->status, 0);
  };
  make(cc, {"-c", TESTS_DIR "/editing/mix.hip", "-o", folder / "mix.o"});
  make(cc, {"-shared", folder / "mix.o", "-o", folder / "mix.so"});
  make({"ar", "rcs", folder / "mix.a"}, {folder / "mix.o"});
  for (const char* name : {"mix.o", "mix.so", "mix.a"})
    expect_some_refused(to_bytes(as_bytes(read_file(folder / name).value())), 2000, rewrite);
}

}  // namespace
}  // namespace wavekiln
