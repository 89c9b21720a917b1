#include <hip/hiprtc.h>

#include <unistd.h>

#include <array>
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

  hiprtcProgram program = nullptr;
  size_t size = 0;
};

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
  RTC_OK(hiprtcGetCodeSize(program, &size));
  std::vector<char> code(size);
  RTC_OK(hiprtcGetCode(program, code.data()));
  launch(code.data(), name);
  EXPECT_EQ(values[3], 7 * 5 * 3);
  RTC_OK(hiprtcDestroyProgram(&program));
}

// A header that is named among the options is precompiled with HIP's own.
TEST_F(Rtc, SeesAHeaderChange) {
  const std::string header = testing::TempDir() + "rtc_" + std::to_string(getpid()) + ".h";
  std::array options{"-include", header.c_str()};
  for (const int factor : {2, 3}) {
    std::ofstream(header) << "constexpr int factor = " << factor << ";\n";
    RTC_OK(hiprtcCreateProgram(&program,
                               R"(extern "C" __global__ void k(int* out) { *out = factor; })",
                               "k.hip", 0, nullptr, nullptr));
    RTC_OK(hiprtcCompileProgram(program, options.size(), options.data()));
    RTC_OK(hiprtcGetCodeSize(program, &size));
    std::vector<char> code(size);
    RTC_OK(hiprtcGetCode(program, code.data()));
    launch(code.data(), "k");
    EXPECT_EQ(values[0], factor);
    RTC_OK(hiprtcDestroyProgram(&program));
  }
  std::remove(header.c_str());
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
  const char* source = R"(extern "C" __global__ void k(int* out) { *out = malloc(4) != nullptr; })";
  RTC_OK(hiprtcCreateProgram(&program, source, "k.cu", 0, nullptr, nullptr));
  const char* option = "-O0";
  RTC_OK(hiprtcCompileProgram(program, 1, &option));
  RTC_OK(hiprtcGetCodeSize(program, &size));
  std::vector<char> code(size);
  RTC_OK(hiprtcGetCode(program, code.data()));
  launch(code.data(), "k");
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
