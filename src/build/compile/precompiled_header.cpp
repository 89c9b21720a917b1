#include "build/compile/precompiled_header.h"

#include <algorithm>
#include <array>

#include "build/compile/clang_front_end.h"
#include "build/compile/macro_flags.h"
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

// Under this one it has what clang made of them, for as long as none of them changes.
std::string key_of(std::string everything, std::string_view depfile) {
  for (const std::string& file : prerequisites_in(depfile)) everything += identity_of(file);
  return digest(everything);
}

// One way for clang to go through the header.
struct Pass {
  Words flags;
  // Gives what is worth keeping.
  Result<std::string> (*finish)(std::string output, std::string_view depfile);
};

Result<std::string> run(const Pass& pass, const std::string& header, const CompileOptions& options,
                        const TemporaryFolder& folder) {
  Words command = TRY(hip_device_command(TRY(TargetId::parse(options.target)), options, folder));
  append(command, {"-include", header});
  for (const std::string& flag : pass.flags) append(command, {"-Xclang", flag});
  const std::string key = key_of(command);
  if (const auto files = load_from_cache(key)) {
    if (auto kept = load_from_cache(key_of(key, *files))) return *std::move(kept);
  }

  const std::string output = folder / "header.out";
  const std::string depfile = folder / "header.d";
  append(command, depfile_flags(depfile));
  append(command, {"-o", output, "-x", "hip", "/dev/null"});
  if (TRY(run_captured(command, "")).status != 0)
    return Diagnostic{Status::compile_failed, "hip-source", "clang cannot compile the header", ""};
  const std::string files = TRY(read_file(depfile));
  std::string kept = TRY(pass.finish(TRY(read_file(output)), files));
  save_in_cache(key_of(key, files), kept);
  save_in_cache(key, files);
  return kept;
}

// Only the files have the names that #if tests, and only the output has those that ## makes.
Result<std::string> list_names(std::string preprocessed, std::string_view depfile) {
  std::vector<std::string> texts{std::move(preprocessed)};
  for (const std::string& file : prerequisites_in(depfile)) texts.push_back(TRY(read_file(file)));
  return names_in(texts);
}

Result<std::string> as_it_is(std::string output, std::string_view /*depfile*/) { return output; }

// A header of the user's might test a name that it makes with ##.
bool adds_header(const std::string& flag) {
  return std::ranges::any_of(std::array{"-include", "--include", "-imacros", "--imacros"},
                             [&](const char* start) { return flag.starts_with(start); });
}

// Tuners compile a kernel with many values of their own macros, and all can share a parsed header.
Result<CompileOptions> options_that_matter(const std::string& header, CompileOptions options,
                                           const TemporaryFolder& folder) {
  if (std::ranges::any_of(options.hip_flags, adds_header)) return options;
  const Words all = std::exchange(options.hip_flags, without_other_macros(options.hip_flags, ""));
  // A macro that matters may bring in more files, which name more macros.
  for (std::string names; options.hip_flags != all;) {
    names += TRY(run({{"-E", "-dD"}, list_names}, header, options, folder));
    Words named = without_other_macros(all, names);
    if (named == options.hip_flags) break;
    options.hip_flags = std::move(named);
  }
  return options;
}

Result<> precompile(const std::string& header, const CompileOptions& options,
                    const TemporaryFolder& folder, const std::string& output) {
  const Pass parse{{"-emit-pch", "-fpch-instantiate-templates"}, as_it_is};
  const CompileOptions shared = TRY(options_that_matter(header, options, folder));
  return write_file(output, as_bytes(TRY(run(parse, header, shared, folder))));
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
