#include <hip/hiprtc.h>

#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <vector>

#include "hip/common.h"

#if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR < 3
// From the headers of ROCm 6.
using hiprtcLinkState = void*;
constexpr int HIPRTC_JIT_INPUT_LLVM_BITCODE = 100;  // NOLINT(readability-identifier-naming)
extern "C" {
[[gnu::weak]] hiprtcResult hiprtcGetBitcodeSize(hiprtcProgram, size_t*);
[[gnu::weak]] hiprtcResult hiprtcGetBitcode(hiprtcProgram, char*);
[[gnu::weak]] hiprtcResult hiprtcLinkCreate(unsigned, void*, void**, void**);
[[gnu::weak]] hiprtcResult hiprtcLinkAddData(void*, int, void*, size_t, const char*, unsigned,
                                             void*, void**);
[[gnu::weak]] hiprtcResult hiprtcLinkComplete(void*, void**, size_t*);
}
#endif

namespace {

namespace fs = std::filesystem;

#define RTC_OK(call) ASSERT_EQ(call, HIPRTC_SUCCESS)

struct Rtc : WithValues {
  void launch(const void* code, const char* name) {
    hipModule_t module = nullptr;
    hipFunction_t function = nullptr;
    OK(hipModuleLoadData(&module, code));
    OK(hipModuleGetFunction(&function, module, name));
    std::array<void*, 1> arguments{static_cast<void*>(&values)};
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments.data(), nullptr));
    OK(hipDeviceSynchronize());
  }

  void launch_compiled(const char* name) {
    RTC_OK(hiprtcGetCodeSize(program, &size));
    std::vector<char> code(size);
    RTC_OK(hiprtcGetCode(program, code.data()));
    launch(code.data(), name);
  }

  // Its value goes to values[0].
  void evaluate(const std::string& expression, std::vector<const char*> options) {
    const std::string source =
        "extern \"C\" __global__ void k(int* out) { *out = " + expression + "; }";
    RTC_OK(hiprtcCreateProgram(&program, source.c_str(), "k.cu", 0, nullptr, nullptr));
    RTC_OK(hiprtcCompileProgram(program, static_cast<int>(options.size()), options.data()));
    launch_compiled("k");
    RTC_OK(hiprtcDestroyProgram(&program));
  }

  void SetUp() override {
    WithValues::SetUp();
    fs::create_directories(folder);
  }

  void TearDown() override {
    fs::remove_all(folder);
    WithValues::TearDown();
  }

  const fs::path folder = testing::TempDir() + "rtc_" + std::to_string(getpid());
  hiprtcProgram program = nullptr;
  size_t size = 0;
};

std::uintmax_t bytes_in(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder))
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  return bytes;
}

TEST_F(Rtc, CompilesForTheCurrentDeviceAndNamesTemplates) {
  const char* header = "__device__ inline float root(float x) { return sqrtf(x); }";
  const char* header_name = "math/root.h";
  const char* source = R"(#include "math/root.h"
    __device__ int unused;
    template <int Factor> __global__ void fill(int* out) { out[threadIdx.x] = root(BASE) * Factor * threadIdx.x; })";
  OK(hipSetDevice(1));
  RTC_OK(hiprtcCreateProgram(&program, source, "fill.cu", 1, &header, &header_name));
  RTC_OK(hiprtcAddNameExpression(program, "fill<5>"));
  RTC_OK(hiprtcAddNameExpression(program, "&unused"));
  const char* option = "-DBASE=49";
  RTC_OK(hiprtcCompileProgram(program, 1, &option));

  const char* name = nullptr;
  RTC_OK(hiprtcGetLoweredName(program, "&unused", &name));
  EXPECT_STREQ(name, "unused");
  RTC_OK(hiprtcGetLoweredName(program, "fill<5>", &name));
  EXPECT_STREQ(name, "_Z4fillILi5EEvPi");
  launch_compiled(name);
  EXPECT_EQ(values[3], 7 * 5 * 3);
  RTC_OK(hiprtcDestroyProgram(&program));
}

// A header that is named among the options is precompiled with HIP's own.
TEST_F(Rtc, SeesAHeaderChange) {
  const fs::path header = folder / "factor.h";
  for (const int factor : {2, 3}) {
    std::ofstream(header) << "constexpr int factor = " << factor << ";\n";
    evaluate("factor", {"-include", header.c_str()});
    EXPECT_EQ(values[0], factor);
  }
}

TEST_F(Rtc, SharesItsParsedHeadersAmongValuesOfTheProgramsMacros) {
  const char* variable = std::getenv("XDG_CACHE_HOME");
  const std::string usual_cache = variable != nullptr ? variable : "";
  setenv("XDG_CACHE_HOME", folder.c_str(), 1);
  evaluate("TILE_ROWS", {"-DNDEBUG", "-DTILE_ROWS=2"});
  EXPECT_EQ(values[0], 2);
  const std::uintmax_t first = bytes_in(folder);
  evaluate("TWICE_OF(TILE_ROWS)", {"-D", "TILE_ROWS=3", "-DNDEBUG", "-DTWICE_OF(x)=2*x"});
  EXPECT_EQ(values[0], 6);
  evaluate("TILE_ROWS", {"-DTILE_ROWS=4", "-UTILE_ROWS", "-DTILE_ROWS=5", "-DNDEBUG"});
  EXPECT_EQ(values[0], 5);
  EXPECT_LT(bytes_in(folder) - first, first / 10);
  setenv("XDG_CACHE_HOME", usual_cache.c_str(), 1);
}

TEST_F(Rtc, ShowsItsHeadersTheMacrosThatTheyUse) {
  fs::create_directory(folder / "hip");
  std::ofstream(folder / "hip/hip_runtime.h") << R"(#pragma once
    #include_next <hip/hip_runtime.h>
    #define JOINED(a, b) a##b
    constexpr int JOINED(pasted, _name) = 7;
    #ifdef WANTS_MORE
    #include "more.h"
    #endif)";
  std::ofstream(folder / "hip/more.h") << "#if SECOND_TEST\nconstexpr int more = 8;\n#endif\n";
  evaluate("renamed", {"-I", folder.c_str(), "-Dpasted_name=renamed"});
  EXPECT_EQ(values[0], 7);
  evaluate("more",
           {"-I", folder.c_str(), "-DWANTS_MORE", "-DSECOND_TEST=ITS_VALUE", "-DITS_VALUE"});
  EXPECT_EQ(values[0], 8);
}

TEST_F(Rtc, ShowsAHeaderAmongTheOptionsEveryMacro) {
  const fs::path header = folder / "features.h";
  std::ofstream(header)
      << "#define USES(x) USES_##x\n#if USES(NINE)\nconstexpr int nine = 9;\n#endif\n";
  evaluate("nine", {"-include", header.c_str(), "-DUSES_NINE"});
  EXPECT_EQ(values[0], 9);
}

TEST_F(Rtc, KeepsAMacroThatIsHandedOnWithItsFlag) {
  evaluate("HANDED_ON", {"-Xclang", "-DHANDED_ON=4", "-ffast-math"});
  EXPECT_EQ(values[0], 4);
}

#if HIP_VERSION_MAJOR >= 6
TEST_F(Rtc, ReadsNoHeaderOfTheHosts) {
  const char* source = R"(typedef long long int64_t;
    namespace std { template <class T> struct numeric_limits {}; }
    __device__ __half x;
    __global__ void k(int64_t* out) { x = __float2half(__shfl_down(sinf(*out), 1)); })";
  const char* name = nullptr;
  RTC_OK(hiprtcCreateProgram(&program, source, "k.cu", 0, nullptr, nullptr));
  RTC_OK(hiprtcAddNameExpression(program, "&x"));
  RTC_OK(hiprtcCompileProgram(program, 0, nullptr));
  RTC_OK(hiprtcGetLoweredName(program, "x", &name));
  EXPECT_STREQ(name, "x");
}
#endif

TEST_F(Rtc, HasMalloc) {
  evaluate("malloc(4) != nullptr", {"-O0"});
  EXPECT_EQ(values[0], 1);
}

TEST_F(Rtc, LogsAnErrorAtItsLine) {
  RTC_OK(hiprtcCreateProgram(&program, "\n__global__ void k() { missing(); }", "bad.hip", 0,
                             nullptr, nullptr));
  EXPECT_EQ(hiprtcCompileProgram(program, 0, nullptr), HIPRTC_ERROR_COMPILATION);
  RTC_OK(hiprtcGetProgramLogSize(program, &size));
  std::string log(size, ' ');
  RTC_OK(hiprtcGetProgramLog(program, log.data()));
  EXPECT_NE(log.find("bad.hip:2:23: error"), std::string::npos) << log;
}

TEST_F(Rtc, LinksBitcode) {
  hiprtcLinkState link = nullptr;
  RTC_OK(hiprtcLinkCreate(0, nullptr, nullptr, &link));
  for (const char* source : {"__device__ int answer() { return 42; }",
                             "__device__ int answer(); extern \"C\" __global__ void ask(int* out) "
                             "{ *out = answer(); }"}) {
    const char* option = "-fgpu-rdc";
    RTC_OK(hiprtcCreateProgram(&program, source, nullptr, 0, nullptr, nullptr));
    RTC_OK(hiprtcCompileProgram(program, 1, &option));
    RTC_OK(hiprtcGetBitcodeSize(program, &size));
    std::vector<char> bitcode(size);
    RTC_OK(hiprtcGetBitcode(program, bitcode.data()));
    RTC_OK(hiprtcLinkAddData(link, HIPRTC_JIT_INPUT_LLVM_BITCODE, bitcode.data(), size, "part", 0,
                             nullptr, nullptr));
  }
  void* code = nullptr;
  RTC_OK(hiprtcLinkComplete(link, &code, &size));
  launch(code, "ask");
  EXPECT_EQ(values[0], 42);
}

}  // namespace
