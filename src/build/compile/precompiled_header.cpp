#include "build/compile/precompiled_header.h"

#include "build/compile/clang_front_end.h"
#include "support/cache.h"
#include "support/depfile.h"
#include "support/file.h"
#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

// Under this key the cache has the list of the files that clang read.
std::string key_of(const Words& command) {
  std::string everything = identity_of(command.front());
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"})
    everything += environment(variable) + '\0';
  for (const std::string& word : command) {
    // The libraries may be in a temporary folder, and play no part in parsing.
    if (!word.starts_with("--rocm-device-lib-path=")) everything += word + '\0';
  }
  return digest(everything);
}

// Under this one it has the parsed header, for as long as none of those files changes.
std::string key_of(std::string everything, std::string_view depfile) {
  for (const std::string& file : prerequisites_in(depfile)) everything += identity_of(file);
  return digest(everything);
}

Result<> precompile(const std::string& header, const CompileOptions& options,
                    const TemporaryFolder& folder, const std::string& output) {
  Words command = TRY(hip_device_command(TRY(TargetId::parse(options.target)), options, folder));
  append(command, {"-include", header});
  const std::string key = key_of(command);
  if (const auto files = load_from_cache(key)) {
    if (const auto parsed = load_from_cache(key_of(key, *files)))
      return write_file(output, as_bytes(*parsed));
  }

  const std::string depfile = output + ".d";
  append(command, depfile_flags(depfile));
  append(command, {"-Xclang", "-emit-pch", "-Xclang", "-fpch-instantiate-templates", "-o", output,
                   "-x", "hip", "/dev/null"});
  if (TRY(run_captured(command, "")).status != 0)
    return Diagnostic{Status::compile_failed, "hip-source", "clang cannot compile the header", ""};
  const std::string files = TRY(read_file(depfile));
  save_in_cache(key_of(key, files), TRY(read_file(output)));
  save_in_cache(key, files);
  return {};
}

}  // namespace

// Whatever is wrong with the options is reported when the source itself is compiled.
Words flags_to_start_with(const std::string& header, const CompileOptions& options,
                          const TemporaryFolder& folder) {
  const std::string parsed = folder / "header.pch";
  if (cache_folder().empty() || !precompile(header, options, folder, parsed))
    return {"-include", header};
  return {"-include-pch", parsed};
}

}  // namespace wavekiln
