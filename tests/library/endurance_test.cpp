// The runtime under many threads, over many launches and loads, across a fork, and during exit.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wavekiln/wavekiln.h>

#include <fstream>
#include <thread>

#include "support/expect.h"

namespace wavekiln {
namespace {

const Binary& counting_code() {
  static const Binary& code = *new Binary(compile(Source{"k.ll", R"(
    define amdgpu_kernel void @count(ptr addrspace(1) %total) {
      %old = atomicrmw add ptr addrspace(1) %total, i32 1 monotonic
      ret void
    })"},
                                                  {.target = "gfx942"})
                                              .value());
  return code;
}

struct Counter {
  Device device;
  Kernel kernel = device.load(counting_code())->kernel("count").value();
  Buffer total = device.upload(std::array{0}).value();

  [[nodiscard]] int read() const { return total.read<int>()->front(); }
};

// The heap that is in use, and the lines of the list of mappings.
std::pair<std::int64_t, std::int64_t> footprint() {
  std::ifstream maps("/proc/self/maps");
  const std::int64_t mappings = std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
#if __GLIBC_PREREQ(2, 33)
  const auto heap = mallinfo2();
#else
  const auto heap = mallinfo();
#endif
  return {heap.uordblks + heap.hblkhd, mappings};
}

void expect_no_growth(int rounds, auto work) {
  for (int round = 0; round < rounds / 10; ++round) work();
  const auto [heap, mappings] = footprint();
  for (int round = 0; round < rounds; ++round) work();
  EXPECT_LT(footprint().first - heap, 64 << 10);
  EXPECT_LT(footprint().second - mappings, 50);
}

TEST(Endurance, LaunchesLeaveNothingBehind) {
  const Counter counter{open_device("emu:gfx942").value()};
  const Stream stream = counter.device.create_stream().value();
  expect_no_growth(1000, [&] {
    for (int launch = 0; launch < 100; ++launch)
      stream.launch(counter.kernel, {}, counter.total).value();
    stream.record()->synchronize().value();
  });
  EXPECT_EQ(counter.read(), 110'000);
}

TEST(Endurance, ModulesLeaveNothingBehind) {
  const Device device = open_device("emu:gfx942").value();
  expect_no_growth(1000, [&] {
    const Counter counter{device};
    counter.kernel.launch({.grid = {2}}, counter.total).value();
    ASSERT_EQ(counter.read(), 2);
  });
}

TEST(Endurance, ManyThreadsShareADevice) {
  constexpr int threads = 8, rounds = 100;
  const Counter shared{open_device("emu:gfx942").value()};
  const auto work = [&] {
    for (int round = 0; round < rounds; ++round) {
      const Counter own{shared.device};
      const Stream stream = shared.device.create_stream().value();
      stream.launch(shared.kernel, {.grid = {3}, .block = {2}}, shared.total).value();
      shared.device.default_stream().wait(stream.record().value()).value();
      own.kernel.launch({.grid = {5}}, own.total).value();
      EXPECT_EQ(own.read(), 5);
    }
  };
  std::vector<std::jthread> running;
  for (int thread = 0; thread < threads; ++thread) running.emplace_back(work);
  running.clear();
  EXPECT_EQ(shared.read(), threads * rounds * 6);
}

int count_in_child() {
  const Counter own{open_device("emu:gfx942").value()};
  own.kernel.launch({.grid = {7}}, own.total).value();
  const Source source{"k.ll", "define amdgpu_kernel void @k() { ret void }"};
  return compile(source, {.target = "gfx906", .use_cache = false}) ? own.read() : 0;
}

TEST(Endurance, AChildMayOpenItsOwnDeviceAndCompile) {
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "ThreadSanitizer allows no threads after a fork";
#endif
  const Counter counter{open_device("emu:gfx942").value()};
  counter.kernel.launch({.grid = {4}}, counter.total).value();
  const pid_t child = fork();
  if (child == 0) _exit(count_in_child());
  EXPECT_EQ(count_in_child(), 7);
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, W_EXITCODE(7, 0));
  counter.kernel.launch({}, counter.total).value();
  EXPECT_EQ(counter.read(), 5);
}

TEST(Endurance, AChildIsRefusedItsParentsDeviceAndMayDropIt) {
  std::optional<Counter> counter(open_device("emu:gfx942").value());
  counter->kernel.launch({}, counter->total).value();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    const Result<> ran = counter->kernel.launch({}, counter->total);
    counter.reset();
    _exit(!ran && ran.error().rule == "forked" ? 7 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, W_EXITCODE(7, 0));
}

// The handler is the first to be registered, so it runs after all of the library's own.
[[noreturn]] void count_during_exit() {
  std::atexit([] { _exit(count_in_child()); });
  std::exit(count_in_child() == 7 ? 0 : 1);
}

TEST(Endurance, AnExitHandlerMayOpenADeviceAndCompile) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(count_during_exit(), testing::ExitedWithCode(7), "");
}

}  // namespace
}  // namespace wavekiln
