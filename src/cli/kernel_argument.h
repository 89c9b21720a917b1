#pragma once

#include "cli/array.h"
#include "wavekiln/result.h"

namespace wavekiln::cli {

// What one --arg stands for: a buffer whose address is passed, or bytes that are passed themselves.
struct KernelArgument {
  Array values;
  bool is_buffer = false;
  std::string file;     // If it was read from one.
  bool is_raw = false;  // Given in hexadecimal, as the bits of any type.

  std::string name{};  // Of its parameter, if it was given as NAME=VALUE.

  // For Kernel::check_types.
  [[nodiscard]] std::string type() const;
};

// `seed` makes each random buffer different from the others, and the same in every run.
Result<KernelArgument> parse_kernel_argument(const std::string& text, unsigned seed);

inline constexpr const char* kernel_argument_help =
    R"(Arguments (--arg, once for each parameter; in order, or each as NAME=VALUE):
  f32:3.5  i32:-7  u64:0xff   a scalar; the types are i8 to i64, u8 to u64, f16, f32, f64,
                              bf16, fp8, bf8, fp8_fnuz and bf8_fnuz
  f32:1,2,3,4                 a vector or struct, by value
  f32[1024]  f32[32x32]       a buffer of zeros
  f32[1024]:2.5               a buffer of one value
  i32[3]:4,5,6                a buffer of these values
  f32[1024]:iota              0, 1, 2, ...
  f32[1024]:random            floats in [0, 1), or any integers; the same in every run
  x.npy                       a buffer from a NumPy file
  bf16:x.npy                  the same, for a type that NumPy lacks
  null                        a null pointer)";

}  // namespace wavekiln::cli
