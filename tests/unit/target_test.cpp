#include "formats/target/target_id.h"
#include "support/expect.h"

namespace wavekiln {
namespace {

TargetId target(std::string_view text) { return TargetId::parse(text).value(); }

TEST(TargetId, IsWrittenInOneWay) {
  EXPECT_EQ(target("gfx906:xnack+:sramecc-").to_string(), "gfx906:sramecc-:xnack+");
  EXPECT_EQ(target("fiji").to_string(), "gfx803");
  for (const char* label : {"amdgcn-amd-amdhsa--gfx9-4-generic:xnack-",
                            "hip-amdgcn-amd-amdhsa-gfx9-4-generic:xnack-"}) {
    EXPECT_EQ(TargetId::parse_after_triple(label)->to_string(), "gfx9-4-generic:xnack-");
  }
}

TEST(TargetId, SaysWhatIsWrong) {
  const auto refused = [](std::string_view id, std::string_view text) {
    return fails(TargetId::parse(id), Status::invalid_argument, "unknown-target", text);
  };
  EXPECT_TRUE(refused("gfx960", "did you mean gfx906?"));
  EXPECT_TRUE(refused("GFX90A", "did you mean gfx90a?"));
  EXPECT_TRUE(refused("gfx11generic", "did you mean gfx11-generic?"));
  EXPECT_TRUE(refused("sm_90", "use one of"));
  EXPECT_TRUE(refused("gfx900:sramecc+", "gfx900 has no sramecc"));
  EXPECT_TRUE(refused("gfx906:xnack", "xnack+"));
  EXPECT_TRUE(refused("gfx906:xnack+:xnack-", "twice"));
}

TEST(TargetId, MatchesAsHipDoes) {
  const TargetId device = target("gfx906").as_device();
  EXPECT_EQ(device.to_string(), "gfx906:sramecc+:xnack-");
  for (const char* code : {"gfx906", "gfx906:xnack-", "gfx906:sramecc+", "gfx9-generic"}) {
    EXPECT_TRUE(device.runs(target(code))) << code;
  }
  for (const char* code : {"gfx900", "gfx906:xnack+", "gfx906:sramecc-", "gfx9-4-generic"}) {
    EXPECT_FALSE(device.runs(target(code))) << code;
  }
}

}  // namespace
}  // namespace wavekiln
