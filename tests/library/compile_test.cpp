#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wavekiln/wavekiln.h>

#include <csignal>
#include <fstream>
#include <future>

#include "support/expect.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

const CompileOptions uncached{.target = "gfx906", .use_cache = false};

Source storing(int value) {
  return {"store.ll", "define amdgpu_kernel void @k(ptr %out) {\n  store i32 " +
                          std::to_string(value) + ", ptr %out\n  ret void\n}\n"};
}

int stored_by(const Binary& binary) {
  const Device device = open_device("emu:gfx906").value();
  const Buffer out = device.allocate(sizeof(int)).value();
  device.load(binary)->kernel("k")->launch({}, out).value();
  return out.read<int>()->front();
}

// This process's children, which are its workers.
std::vector<pid_t> workers() {
  std::vector<pid_t> children;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    pid_t process = 0;
    pid_t parent = 0;
    std::string name;
    std::string state;
    std::ifstream(entry.path() / "stat") >> process >> name >> state >> parent;
    if (parent == getpid() && state != "Z") children.push_back(process);
  }
  return children;
}

void kill_workers() {
  for (const pid_t worker : workers()) {
    kill(worker, SIGKILL);
    siginfo_t info{};
    waitid(P_PID, worker, &info, WEXITED | WNOWAIT);
  }
}

TEST(Compile, TellsTheLanguageOfUnnamedText) {
  EXPECT_EQ(stored_by(compile(Source{.contents = storing(7).contents}, uncached).value()), 7);
  const Binary assembly = compile(storing(8), {.target = "gfx906", .format = Format::isa}).value();
  EXPECT_EQ(stored_by(compile(Source{.contents = std::string(assembly.text())}).value()), 8);
}

TEST(Compile, GivesTheLocationOfASyntaxError) {
  const auto result = compile(Source{"k.ll", "define void @k() {\n  ret vod\n}\n"}, uncached);
  ASSERT_TRUE(fails(result, Status::compile_failed, "syntax"));
  const auto [file, line, column] = result.error().location;
  EXPECT_EQ(std::tuple(file, line, column), std::tuple("k.ll", 2U, 7U));
  EXPECT_THROW(result.value(), Error);
}

TEST(Compile, ServesManyThreadsAtOnce) {
  std::vector<std::future<Binary>> binaries(24);
  for (int value = 0; auto& binary : binaries) {
    binary = std::async(std::launch::async,
                        [source = storing(value++)] { return compile(source, uncached).value(); });
  }
  for (int value = 0; auto& binary : binaries) EXPECT_EQ(stored_by(binary.get()), value++);
}

TEST(Compile, KeepsItsWorkerAndGivesTheSameBytesEachTime) {
  const Binary first = compile(storing(1), uncached).value();
  const std::vector<pid_t> before = workers();
  ASSERT_FALSE(before.empty());
  for (int round = 0; round < 5; ++round)
    EXPECT_EQ(compile(storing(1), uncached)->bytes, first.bytes);
  EXPECT_EQ(workers(), before);
}

TEST(Compile, FlagsApplyToTheirOwnJobsOnly) {
  CompileOptions flagged = uncached;
  flagged.llvm_flags = {"-print-after=instcombine"};
  for (int round = 0; round < 2; ++round) {
    EXPECT_NE(compile(storing(1), flagged)->log.find("IR Dump After"), std::string::npos);
    EXPECT_EQ(compile(storing(1), uncached)->log, "");
  }
}

TEST(Compile, SurvivesCannotSelect) {
  const Source matrix{"mfma.ll", R"(
    define amdgpu_kernel void @k(ptr %out, float %a) {
      %r = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
      store <4 x float> %r, ptr %out
      ret void
    })"};
  EXPECT_TRUE(fails(compile(matrix, uncached), Status::compile_failed, "cannot-select", "mfma"));
  EXPECT_EQ(stored_by(compile(storing(2), uncached).value()), 2);
}

TEST(Compile, SurvivesAWorkerThatDiesInAJob) {
  // The assembler blocks on the pipe, so the job is certain to be under way at the kill.
  const fs::path pipe = fs::temp_directory_path() / ("wavekiln-pipe-" + std::to_string(getpid()));
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  auto doomed = std::async(std::launch::async, [&] {
    return compile(Source{"k.s", ".include \"" + pipe.string() + "\"\n"}, uncached);
  });
  const std::ofstream writer(pipe);
  kill_workers();
  EXPECT_TRUE(fails(doomed.get(), Status::compiler_crashed, "compiler-crashed", "signal 9"));
  EXPECT_EQ(stored_by(compile(storing(3), uncached).value()), 3);
  fs::remove(pipe);
}

TEST(Compile, ReplacesAWorkerThatDiedWhileIdle) {
  compile(storing(4), uncached).value();
  kill_workers();
  EXPECT_EQ(stored_by(compile(storing(4), uncached).value()), 4);
}

TEST(Compile, ItsWorkerHoldsNoneOfTheCallersFiles) {
  kill_workers();
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
  compile(storing(4), uncached).value();
  close(ends[1]);
  char unused = 0;
  EXPECT_EQ(read(ends[0], &unused, 1), 0);
  close(ends[0]);
}

TEST(Compile, WorksInAForkedChild) {
  const Binary expected = compile(storing(5), uncached).value();
  const pid_t child = fork();
  if (child == 0) _exit(compile(storing(5), uncached)->bytes == expected.bytes ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(compile(storing(5), uncached)->bytes, expected.bytes);
}

TEST(Compile, CachesByEverythingThatMatters) {
  const fs::path cache = fs::temp_directory_path() / ("wavekiln-cache-" + std::to_string(getpid()));
  setenv("XDG_CACHE_HOME", cache.c_str(), /*overwrite=*/1);
  const std::vector<std::pair<Source, CompileOptions>> jobs{
      {storing(1), {.target = "gfx906"}},
      {storing(2), {.target = "gfx906"}},
      {{"other.ll", storing(1).contents}, {.target = "gfx906"}},
      {storing(1), {.target = "gfx900"}},
      {storing(1), {.target = "gfx906:xnack+"}},
      {storing(1), {.target = "gfx906", .format = Format::isa}},
      {storing(1), {.target = "gfx906", .opt_level = 0}},
      {storing(1), {.target = "gfx906", .code_object_version = 5}},
      {storing(1), {.target = "gfx906", .kernels = {"k"}}},
      {storing(1), {.target = "gfx906", .llvm_flags = {"-amdgpu-scalarize-global-loads=0"}}},
      {storing(1), {.target = "gfx906", .device_libs = cache}},
  };
  for (const auto& [source, options] : jobs) {
    const Binary first = compile(source, options).value();
    const Binary second = compile(source, options).value();
    EXPECT_FALSE(first.from_cache);
    EXPECT_TRUE(second.from_cache);
    EXPECT_EQ(first.bytes, second.bytes);
  }
  EXPECT_FALSE(compile(storing(1), uncached)->from_cache);

  for (const auto& entry : fs::recursive_directory_iterator(cache)) {
    if (entry.is_regular_file()) std::fstream(entry.path()).seekp(200) << "damage";
  }
  const Binary rebuilt = compile(storing(1), {.target = "gfx906"}).value();
  EXPECT_FALSE(rebuilt.from_cache);
  EXPECT_EQ(stored_by(rebuilt), 1);
  fs::remove_all(cache);
}

}  // namespace
}  // namespace wavekiln
