// Times 1024-cubed matrix products on the emulator's matrix cores, in turns with OpenBLAS's SGEMM
// on one thread, and checks that they agree.
//   bench-matrix TARGET GEMM.hsaco
#include <cblas.h>
#include <wavekiln/wavekiln.h>

#include <bit>
#include <cmath>
#include <cstdio>
#include <random>

#include "timing.h"

namespace {

constexpr int size = 1024;
constexpr std::size_t count = std::size_t{size} * size;
constexpr int rounds = 5;

// The emulator is quicker where no sum has to be rounded, so several kinds of numbers are timed.
struct Numbers {
  const char* name;
  int fraction_bits = 0;  // With none, they are small whole numbers, as in libraries' tests.
  float least = 0;        // The format's least normal number.
  float deviation = 1;

  float operator()(std::mt19937& random) const {
    if (fraction_bits == 0) return static_cast<float>(std::uniform_int_distribution(-8, 8)(random));
    const float value = std::normal_distribution<float>(0, deviation)(random);
    const std::uint32_t kept = UINT32_MAX << (23 - fraction_bits);
    return std::abs(value) < least
               ? 0
               : std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & kept);
  }
};
constexpr Numbers whole{"whole"};

std::vector<float> random_matrix(std::mt19937& random, Numbers numbers) {
  std::vector<float> matrix(count);
  for (float& value : matrix) value = numbers(random);
  return matrix;
}

_Float16 as_f16(float value) { return static_cast<_Float16>(value); }
std::uint16_t as_bf16(float value) { return std::bit_cast<std::uint32_t>(value) >> 16; }
std::int8_t as_int8(float value) { return static_cast<std::int8_t>(value); }

template <int Bias>
std::uint8_t as_fp8(float value) {
  const std::uint32_t size_bits = std::bit_cast<std::uint32_t>(std::abs(value)) >> 20;
  return value == 0 ? 0 : (value < 0 ? 0x80 : 0) | (size_bits - ((127 - Bias) << 3));
}

struct Track {
  std::string target;
  wavekiln::Device device;
  wavekiln::Module module;
};

template <class Sum, class Factor>
void race(const Track& track, const char* name, Factor (*encode)(float), Numbers numbers) {
  const wavekiln::Device& device = track.device;
  const auto upload = [&](const std::vector<float>& matrix) {
    std::vector<Factor> factors(count);
    std::ranges::transform(matrix, factors.begin(), encode);
    return device.upload(factors).value();
  };
  const auto kernel = track.module.kernel(name).value();
  const wavekiln::LaunchConfig shape{{size / 64, size / 64},
                                     {track.target == "gfx942" ? 64U : 32U}};
  std::mt19937 random(1);
  const std::vector<float> a = random_matrix(random, numbers);
  const std::vector<float> b = random_matrix(random, numbers);
  std::vector<float> c(count);
  const auto device_a = upload(a);
  const auto device_b = upload(b);
  const auto device_c = device.upload(c).value();

  const auto [ours, theirs] = median_cpu_seconds(
      rounds, [&] { kernel.launch(shape, device_a, device_b, device_c).value(); },
      [&] {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, size, size, size, 1, a.data(), size,
                    b.data(), size, 0, c.data(), size);
      });
  // RDNA 3 does not add even whole numbers exactly.
  const auto is_near = [&](double got, double wanted) {
    return std::abs(got - wanted) < 0.1 * numbers.deviation * numbers.deviation;
  };
  if (!std::ranges::equal(device_c.template read<Sum>().value(), c, is_near))
    throw std::runtime_error(std::string(name) + " gives different results");
  std::printf("%-8s %-5s %-6s emulator %6.1f ms   OpenBLAS %6.1f ms   ratio %5.2f\n",
              track.target.c_str(), name, numbers.name, ours * 1e3, theirs * 1e3, ours / theirs);
}

template <class Factor>
void race_floats(const Track& track, const char* name, Factor (*encode)(float), int fraction_bits,
                 float least) {
  race<float>(track, name, encode, whole);
  race<float>(track, name, encode, {"normal", fraction_bits, least});
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: bench-matrix TARGET GEMM.hsaco");
  openblas_set_num_threads(1);
  const std::string target = argv[1];
  const std::string code = wavekiln::read_source(argv[2])->contents;
  const auto device = wavekiln::open_device("emu:" + target).value();
  const Track track{target, device, device.load(std::as_bytes(std::span(code))).value()};
  race_floats(track, "f16", as_f16, 10, 0x1p-14F);
  race_floats(track, "bf16", as_bf16, 7, 0x1p-126F);
  if (target != "gfx1100") {
    const auto encode = target == "gfx942" ? as_fp8<8> : as_fp8<7>;
    race_floats(track, "fp8", encode, 3, 0x1p-6F);
    // Models scale their numbers to fill the format's range.
    race<float>(track, "fp8", encode, {"scaled", 3, 0x1p-6F, 32});
  }
  if (target == "gfx942") race<int>(track, "int8", as_int8, whole);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
