// Times 1024-cubed matrix products on the emulator's matrix cores, in turns with OpenBLAS's SGEMM
// on one thread, and checks that they agree.
//   bench-matrix GEMM.hsaco
#include <cblas.h>
#include <wavekiln/wavekiln.h>

#include <cstdio>
#include <random>

#include "timing.h"

namespace {

constexpr int size = 1024;
constexpr std::size_t count = std::size_t{size} * size;
constexpr int rounds = 5;

// They are small whole numbers, so every sum is exact.
std::vector<float> random_matrix(std::mt19937& random) {
  std::uniform_int_distribution<int> numbers(-8, 8);
  std::vector<float> matrix(count);
  for (float& value : matrix) value = static_cast<float>(numbers(random));
  return matrix;
}

template <class Factor, class Sum>
void race(const wavekiln::Device& device, const wavekiln::Kernel& kernel, const char* name) {
  std::mt19937 random(1);
  const std::vector<float> a = random_matrix(random);
  const std::vector<float> b = random_matrix(random);
  std::vector<float> c(count);
  const auto device_a = device.upload(std::vector<Factor>(a.begin(), a.end())).value();
  const auto device_b = device.upload(std::vector<Factor>(b.begin(), b.end())).value();
  const auto device_c = device.upload(c).value();

  const auto [ours, theirs] = median_cpu_seconds(
      rounds,
      [&] { kernel.launch({{size / 64, size / 64}, {64}}, device_a, device_b, device_c).value(); },
      [&] {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, size, size, size, 1, a.data(), size,
                    b.data(), size, 0, c.data(), size);
      });
  if (device_c.template read<Sum>().value() != std::vector<Sum>(c.begin(), c.end()))
    throw std::runtime_error(std::string(name) + " gives different results");
  std::printf("%-10s emulator %6.1f ms   OpenBLAS %6.1f ms   ratio %5.2f\n", name, ours * 1e3,
              theirs * 1e3, ours / theirs);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: bench-matrix GEMM.hsaco");
  openblas_set_num_threads(1);
  const std::string code = wavekiln::read_source(argv[1])->contents;
  const auto device = wavekiln::open_device("emu:gfx942").value();
  const auto module = device.load(std::as_bytes(std::span(code))).value();
  std::puts("CPU time for a 1024-cubed matrix product:");
  race<_Float16, float>(device, module.kernel("gemm_f16").value(), "f16");
  race<std::int8_t, int>(device, module.kernel("gemm_i8").value(), "int8");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
