#include "formats/nvidia/image.h"

#include "formats/container/host_file.h"
#include "support/damage.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::nvidia {

Diagnostic damaged(std::string_view name, std::string_view reason) {
  return damaged_file(cat(name, " is damaged: ", reason));
}

Result<std::vector<Code>> code_in(ByteView file, std::string_view name) {
  if (is_fatbin(file)) return read_fatbins(file, name);
  if (is_cubin(file))
    return std::vector{Code{false, TRY(target_of_cubin(file, name)), to_bytes(file)}};
  if (is_ptx(file))
    return std::vector{Code{true, TRY(target_of_ptx(as_text(file), name)), to_bytes(file)}};
  if (is_elf(file)) {
    const HostFile host = TRY(HostFile::read(file, name));
    for (const auto& section : host.sections) {
      if (host.name_of(section) == ".nv_fatbin")
        return read_fatbins(host.contents_of(section), name);
    }
  }
  return std::vector<Code>();
}

Result<Contents> contents_of(const Code& code, std::string_view name) {
  return code.is_ptx ? read_ptx(as_text(code.bytes)) : read_cubin(code.bytes, name);
}

}  // namespace wavekiln::nvidia
