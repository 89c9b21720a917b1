// NVIDIA's device code. PTX is text that the driver compiles for any newer card, a cubin is machine
// code for one architecture, and a fatbin holds several of either.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/object/metadata.h"
#include "formats/target/vendor.h"
#include "support/bytes.h"

namespace wavekiln::nvidia {

struct Code {
  bool is_ptx = false;
  NvidiaTarget target;
  Bytes bytes;
  std::size_t bundle = 0;  // Which fatbin of a host file.
  std::string_view compression = "none";

  [[nodiscard]] std::string_view format() const { return is_ptx ? "ptx" : "cubin"; }
};

struct Contents {
  std::vector<KernelMetadata> kernels;  // PTX does not say what registers and memory they need.
  std::vector<std::string> functions;   // Other than kernels.
  std::vector<std::string> variables;
};

bool is_cubin(ByteView bytes);
bool is_fatbin(ByteView bytes);
bool is_ptx(ByteView bytes);
inline bool is_image(ByteView bytes) {
  return is_cubin(bytes) || is_fatbin(bytes) || is_ptx(bytes);
}

Result<NvidiaTarget> target_of_cubin(ByteView bytes, std::string_view name);
Result<NvidiaTarget> target_of_ptx(std::string_view text, std::string_view name);
Result<Contents> read_cubin(ByteView bytes, std::string_view name);
Contents read_ptx(std::string_view text);
// One fatbin, or several with zeros between them.
Result<std::vector<Code>> read_fatbins(ByteView bytes, std::string_view name);

// From an image or a host file. Empty if it has no code of NVIDIA's.
Result<std::vector<Code>> code_in(ByteView file, std::string_view name);
Result<Contents> contents_of(const Code& code, std::string_view name);

Diagnostic damaged(std::string_view name, std::string_view reason);

}  // namespace wavekiln::nvidia
