// What the emulator promises beyond the conformance suite.
#include <wavekiln/wavekiln.h>

#include <atomic>
#include <cfenv>
#include <cstring>
#include <random>
#include <thread>

#include "support/expect.h"

namespace wavekiln {
namespace {

Kernel kernel_from(const Device& device, const std::string& text) {
  const Binary binary =
      compile(Source{"k.ll", text}, {.target = "gfx906", .use_cache = false}).value();
  return device.load(binary)->kernel("k").value();
}

TEST(Emulator, FollowsTheFirstCodeItLoads) {
  const Source source{"k.ll", "define amdgpu_kernel void @k() { ret void }"};
  const Device device = open_device("emu").value();
  device.load(compile(source, {.target = "gfx900:xnack+"}).value()).value();
  EXPECT_EQ(device.info().target, "gfx900:xnack+");
  EXPECT_EQ(open_device_for(compile(source, {.target = "gfx9-generic"}).value())->info().id,
            "emu:gfx906");
}

TEST(Emulator, AWaveMayWaitAtABarrierForTheHost) {
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "ThreadSanitizer takes a kernel's polling for a race";
#endif
  setenv("WAVEKILN_EMU_DEADLOCK_SECONDS", "0.01", /*overwrite=*/1);
  const Device device = open_device("emu:gfx906").value();
  unsetenv("WAVEKILN_EMU_DEADLOCK_SECONDS");
  const Kernel kernel = kernel_from(device, R"(
    define amdgpu_kernel void @k(ptr %flag) {
      %item = call i32 @llvm.amdgcn.workitem.id.x()
      %is_first = icmp eq i32 %item, 0
      br i1 %is_first, label %wait, label %meet
    wait:
      %seen = load atomic i32, ptr %flag acquire, align 4
      %is_set = icmp ne i32 %seen, 0
      br i1 %is_set, label %meet, label %wait
    meet:
      call void @llvm.amdgcn.s.barrier()
      ret void
    })");
  const Buffer flag = device.allocate(sizeof(int), MemoryKind::host).value();
  device.default_stream().launch(kernel, {.block = {128}}, flag).value();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_FALSE(device.default_stream().is_idle().value());
  std::atomic_ref(*static_cast<int*>(flag.address())) = 1;
  EXPECT_TRUE(device.synchronize());
}

TEST(Emulator, RunsGlobalConstructorsAndDestructors) {
  const Device device = open_device("emu:gfx906").value();
  const Buffer out = device.allocate(sizeof(int)).value();
  kernel_from(device, R"(
    @value = global i32 0
    @destination = global ptr null
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @set, ptr null}]
    @llvm.global_dtors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @tell, ptr null}]
    define internal void @set() {
      store volatile i32 5, ptr @value
      ret void
    }
    define amdgpu_kernel void @k(ptr %out) {
      store ptr %out, ptr @destination
      ret void
    }
    define internal void @tell() {
      %value = load i32, ptr @value
      %out = load ptr, ptr @destination
      store i32 %value, ptr %out
      ret void
    })")
      .launch({}, out)
      .value();
  EXPECT_EQ(out.read<int>()->front(), 5);
}

TEST(Emulator, IgnoresTheCallersRoundingMode) {
  std::fesetround(FE_UPWARD);
  const Device device = open_device("emu:gfx906").value();
  const Kernel kernel = kernel_from(device, R"(
    define amdgpu_kernel void @k(ptr %out, float %tiny) {
      %sum = fadd float 1.0, %tiny
      store float %sum, ptr %out
      ret void
    })");
  const Buffer out = device.allocate(sizeof(float)).value();
  kernel.launch({}, out, 0x1p-40F).value();
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(out.read<float>()->front(), 1.0F);
}

TEST(Emulator, ProtectsTheHostRightUpToMappedMemory) {
  const Device device = open_device("emu:gfx906").value();
  const Kernel kernel = kernel_from(device, R"(
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %item = call i32 @llvm.amdgcn.workitem.id.x()
      %at = getelementptr i32, ptr addrspace(1) %out, i32 %item
      store i32 1, ptr addrspace(1) %at
      ret void
    })");
  std::vector<int> host(64);
  {
    const Buffer all_but_a_byte = device.map_host_memory(host.data(), 64 * sizeof(int) - 1).value();
    EXPECT_TRUE(fails(kernel.launch({.block = {64}}, all_but_a_byte), Status::illegal_address,
                      "illegal-address", "lane 63"));
    EXPECT_EQ(host.back(), 0);
    kernel.launch({}, all_but_a_byte).value();
  }
  EXPECT_TRUE(fails(kernel.launch({}, host.data()), Status::illegal_address, "illegal-address"));
  EXPECT_TRUE(fails(device.map_host_memory(const_cast<char*>("constant"), 4),
                    Status::invalid_argument, "bad-address"));
}

// Whatever the bytes, a launch ends with a result and the process lives.
void run_random_instructions(const std::string& target) {
  const Device device = open_device("emu:" + target).value();
  const Binary original = compile(Source{"k.ll", R"(
    define amdgpu_kernel void @k(ptr %memory) {
      call void asm sideeffect ".ascii \22HERE\22\0A.fill 3, 4, 0xbf800000", "s,v,~{v255}"(ptr %memory, ptr %memory)
      ret void
    })"},
                                  {.target = target, .use_cache = false})
                              .value();
  const std::size_t at = original.text().find("HERE");
  const Buffer memory = device.allocate(4096).value();

  std::mt19937_64 random(1);
  int ran = 0;
  for (int round = 0; round < 2000; ++round) {
    // Thinning the operand bits makes low registers and small offsets likely.
    const std::uint64_t thinning = random();
    std::uint64_t words = random() & (round % 2 == 0 ? ~0ULL : (thinning & random()) | 0xffff'0000);
    const bool may_loop =
        (words >> 23 & 0x1ff) == 0x17f || (words >> 55) == 0x17f || (words >> 28 & 15) == 0xb;
    if (may_loop || (words >> 60) == 0xb) continue;
    std::vector<std::byte> image = original.bytes;
    std::memcpy(&image[at], &words, sizeof words);
    const Result<> result = device.load(image)->kernel("k")->launch({.block = {100}}, memory);
    if (result) {
      ++ran;
    } else {
      EXPECT_NE(result.error().detail.find("workgroup (0, 0, 0)"), std::string::npos);
    }
  }
  EXPECT_GT(ran, 200) << target;
}

TEST(Emulator, SurvivesRandomInstructions) {
  for (const char* target : {"gfx906", "gfx950", "gfx1030", "gfx1100", "gfx1201"})
    run_random_instructions(target);
}

}  // namespace
}  // namespace wavekiln
