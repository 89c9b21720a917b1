// The time of one launch of an empty kernel on an NVIDIA card: straight through the driver, through
// the C++ library, and through the calls that an MLIR program makes.
#include <dlfcn.h>
#include <wavekiln/wavekiln.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void* mgpuModuleLoadJIT(const char* ptx, int level);
void* mgpuModuleGetFunction(void* module, const char* name);
void* mgpuStreamCreate();
void mgpuStreamSynchronize(void* stream);
void mgpuLaunchKernel(void* kernel, long, long, long, long, long, long, int shared_bytes,
                      void* stream, void** values, void** extra, std::size_t count);
}
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr std::string_view ptx =
    ".version 7.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry empty(.param .u64 a, .param .u64 b) { ret; }\n";
// Few enough that the driver's queue never fills, which would time the card instead.
constexpr int launches = 500;
constexpr std::size_t rounds = 201;

double microseconds_each(auto launch, auto wait) {
  const auto start = std::chrono::steady_clock::now();
  for (int count = 0; count < launches; ++count) launch();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  wait();
  return time.count() / launches;
}

template <class... Arguments>
auto driver_function(const char* name) {
  const auto function =
      reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name));
  return [function](Arguments... arguments) {
    if (function(arguments...) != 0) std::abort();
  };
}

}  // namespace

int main() try {
  const auto device = wavekiln::open_device("cuda:0");
  if (!device) return std::puts("Launches are not timed: there is no NVIDIA GPU.") < 0 ? 1 : 0;
  const auto kernel = device->load(std::as_bytes(std::span(ptx)))->kernel("empty").value();
  const auto stream = device->create_stream().value();
  std::uint64_t value = 0;
  std::array<void*, 2> values{&value, &value};

  void* module = nullptr;
  void* function = nullptr;
  void* queue = nullptr;
  const std::string text(ptx);
  driver_function<void**, const char*>("cuModuleLoadData")(&module, text.c_str());
  driver_function<void**, void*, const char*>("cuModuleGetFunction")(&function, module, "empty");
  driver_function<void**, unsigned>("cuStreamCreate")(&queue, 1);
  const auto launch =
      driver_function<void*, int, int, int, int, int, int, int, void*, void**, void**>(
          "cuLaunchKernel");
  const auto wait = driver_function<void*>("cuStreamSynchronize");

  void* mlir_module = mgpuModuleLoadJIT(text.c_str(), 3);
  void* token = mgpuStreamCreate();

  std::array<std::array<double, rounds>, 3> times{};
  for (std::size_t round = 0; round < rounds; ++round) {
    times[0][round] = microseconds_each(
        [&] { launch(function, 1, 1, 1, 1, 1, 1, 0, queue, values.data(), nullptr); },
        [&] { wait(queue); });
    times[1][round] = microseconds_each([&] { stream.launch(kernel, {}, value, value).value(); },
                                        [&] { stream.synchronize().value(); });
    times[2][round] = microseconds_each(
        [&] {
          mgpuLaunchKernel(mgpuModuleGetFunction(mlir_module, "empty"), 1, 1, 1, 1, 1, 1, 0, token,
                           values.data(), nullptr, 2);
        },
        [&] { mgpuStreamSynchronize(token); });
  }
  for (auto& each : times) std::ranges::sort(each);
  std::printf("One launch on %s:\n", device->info().name.c_str());
  for (const std::size_t way : {1, 2}) {
    std::printf("%-10s wavekiln %5.2f us   cuLaunchKernel %5.2f us   ratio %5.2f\n",
                way == 1 ? "library" : "mgpu", times[way][rounds / 2], times[0][rounds / 2],
                times[way][rounds / 2] / times[0][rounds / 2]);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
