// Compiling HIP source at run time, for the hiprtc calls.
#pragma once

#include <map>
#include <string>
#include <vector>
#include "wavekiln/compile.h"

namespace wavekiln::hip {

struct RtcProgram {
  Source source;
  std::vector<Source> headers;
  std::vector<Source> inputs;  // Of a link.
  // Each expression, and after compiling the symbol that it names.
  std::map<std::string, std::string> lowered_names;
  std::string log;
  std::vector<std::byte> code;  // Bitcode, if it was compiled with -fgpu-rdc.
};

// "&x" and "x" are one name.
std::string plain_expression(std::string_view expression);

// Takes hiprtc's flags, which are clang's. The target is the current device's unless one names
// another.
Result<CompileOptions> rtc_options(std::span<const char* const> flags);

Result<> compile_program(RtcProgram& program, CompileOptions options);

}  // namespace wavekiln::hip
