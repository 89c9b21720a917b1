// Runs each kernel of an OpenCL file on the emulator, in turns with PoCL and with the same work
// vectorised by hand. It checks that they agree, and prints the median CPU time of each.
//   bench-emulator KERNELS.cl TARGET KERNELS.hsaco
#include <CL/cl.h>
#include <wavekiln/wavekiln.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <functional>
#include <vector>

#include "by_hand.h"
#include "timing.h"

namespace {

struct Workload {
  const char* kernel;
  ByHand by_hand;
  std::size_t items;
  std::uint32_t iterations;
  unsigned launches = 1;
};

constexpr Workload workloads[] = {{"saxpy", saxpy, 1 << 22, 1},
                                  {"matmul", matmul, 1 << 18, 512},
                                  {"xorshift", xorshift, 1 << 18, 1024}};
constexpr Workload tiny_launches{"saxpy", nullptr, 128, 1, 10'000};
constexpr std::size_t group_size = 128;
constexpr int rounds = 7;

using Values = std::vector<float>;

// One side of the comparison, ready to run.
struct Contender {
  std::function<void()> run;
  std::function<std::vector<std::uint32_t>()> output;
};

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

class Pocl {
 public:
  explicit Pocl(const std::string& source) {
    cl_platform_id platform = find_platform();
    cl_device_id device = nullptr;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueue(context_, device, 0, nullptr);
    const char* text = source.c_str();
    program_ = clCreateProgramWithSource(context_, 1, &text, nullptr, nullptr);
    check(clBuildProgram(program_, 1, &device, "", nullptr, nullptr));
  }

  Contender prepare(const Workload& work, Values& input) const {
    cl_kernel kernel = clCreateKernel(program_, work.kernel, nullptr);
    const std::size_t bytes = work.items * sizeof(float);
    cl_mem buffer = nullptr;
    for (cl_uint index = 0; index < 3; ++index) {
      buffer = clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, bytes, input.data(), nullptr);
      check(clSetKernelArg(kernel, index, sizeof(cl_mem), static_cast<void*>(&buffer)));
    }
    const int log_n = std::countr_zero(work.iterations);
    check(clSetKernelArg(kernel, 3, sizeof work.iterations, &work.iterations));
    check(clSetKernelArg(kernel, 4, sizeof log_n, &log_n));
    return {[=, this] {
              for (unsigned count = 0; count < work.launches; ++count) {
                check(clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &work.items, &group_size,
                                             0, nullptr, nullptr));
              }
              check(clFinish(queue_));
            },
            [=, this] {
              std::vector<std::uint32_t> words(work.items);
              check(clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, bytes, words.data(), 0, nullptr,
                                        nullptr));
              return words;
            }};
  }

 private:
  static cl_platform_id find_platform() {
    std::array<cl_platform_id, 16> platforms{};
    cl_uint count = 0;
    check(clGetPlatformIDs(platforms.size(), platforms.data(), &count));
    for (cl_platform_id platform :
         std::span(platforms).first(std::min<std::size_t>(count, platforms.size()))) {
      std::array<char, 256> name{};
      check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr));
      if (std::string_view(name.data()) == "Portable Computing Language") return platform;
    }
    throw std::runtime_error("PoCL is not installed");
  }

  cl_context context_;
  cl_command_queue queue_;
  cl_program program_;
};

Contender prepare_by_hand(const Workload& work, const Values& input) {
  const auto out = std::make_shared<std::vector<std::uint32_t>>(work.items);
  return {[=, a = input, b = input] { work.by_hand(a.data(), b.data(), *out, work.iterations); },
          [=] { return *out; }};
}

Contender prepare_emulator(const std::string& target, const std::string& code, const Workload& work,
                           const Values& input) {
  const auto image = std::as_bytes(std::span(code));
  const auto device = wavekiln::open_device("emu:" + target).value();
  const auto kernel = device.load(image)->kernel(work.kernel).value();
  const std::array buffers{device.upload(input).value(), device.upload(input).value(),
                           device.upload(input).value()};
  const wavekiln::LaunchConfig config{{static_cast<std::uint32_t>(work.items / group_size)},
                                      {group_size}};
  const auto stream = device.create_stream().value();
  return {[=] {
            for (unsigned count = 0; count < work.launches; ++count) {
              stream
                  .launch(kernel, config, buffers[0], buffers[1], buffers[2], work.iterations,
                          std::countr_zero(work.iterations))
                  .value();
            }
            stream.synchronize().value();
          },
          [=] { return buffers[2].read<std::uint32_t>().value(); }};
}

void race(const Workload& work, const Contender& emulator, const char* name,
          const Contender& peer) {
  // PoCL compiles at the first launch, which is not counted.
  peer.run();
  const auto [ours, theirs] = median_cpu_seconds(rounds, emulator.run, peer.run);
  if (emulator.output() != peer.output())
    throw std::runtime_error(std::string(work.kernel) + " gives different results");
  const std::size_t units = work.launches > 1 ? work.launches : work.items * work.iterations;
  const double to_nanoseconds = 1e9 / static_cast<double>(units);
  std::printf("%-10s emulator %8.3f ns   %-7s %8.3f ns   ratio %5.2f\n", work.kernel,
              ours * to_nanoseconds, name, theirs * to_nanoseconds, ours / theirs);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: bench-emulator KERNELS.cl TARGET KERNELS.hsaco");
  const Pocl pocl(wavekiln::read_source(argv[1])->contents);
  const std::string code = wavekiln::read_source(argv[3])->contents;
  const auto measure = [&](const Workload& work) {
    Values input(work.items);
    for (std::size_t index = 0; index < input.size(); ++index)
      input[index] = static_cast<float>(index % 1021) / 64;
    const Contender emulator = prepare_emulator(argv[2], code, work, input);
    race(work, emulator, "PoCL", pocl.prepare(work, input));
    if (work.by_hand != nullptr) race(work, emulator, "by hand", prepare_by_hand(work, input));
  };
  std::printf("CPU time for each work-item and loop iteration, on %s:\n", argv[2]);
  std::ranges::for_each(workloads, measure);
  std::puts("CPU time for each of 10,000 launches of one workgroup:");
  measure(tiny_launches);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
