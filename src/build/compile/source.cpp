#include "build/compile/source.h"

#include <algorithm>

#include "formats/container/bundle.h"
#include "formats/container/compression.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Diagnostic unknown_language(const std::string& name, std::string_view problem) {
  return {Status::unreadable_input, "unknown-language", cat(quote(name), ' ', problem),
          "give HIP (.hip), OpenCL C (.cl), MLIR (.mlir), LLVM IR (.ll, .bc), AMD assembly (.s), "
          "PTX (.ptx) or a "
          "relocatable device object (.o)"};
}

std::string with_plain_line_ends(std::string_view text) {
  text = without_bom(text);
  std::string clean(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && !text.substr(at).starts_with("\r\n")) clean[at] = '\n';
  }
  std::erase(clean, '\r');
  return clean;
}

bool has_line_starting(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(split(text, '\n'), [&](std::string_view line) {
    return std::ranges::any_of(words, [&](auto word) { return trim(line).starts_with(word); });
  });
}

std::optional<Language> language_of_text(const std::filesystem::path& name, std::string_view text) {
  const std::string extension = name.extension();
  if (extension == ".ll") return Language::ir;
  if (extension == ".mlir") return Language::mlir;
  if (extension == ".ptx") return Language::ptx;
  if (extension == ".cl") return Language::opencl;
  if (is_hip_name(name)) return Language::hip;
  if (extension == ".s" || extension == ".S" || extension == ".asm") return Language::assembly;
  if (has_line_starting(text, {"func.func ", "gpu.module ", "llvm.func ", "module {",
                               "module attributes", "\"builtin.module\""}))
    return Language::mlir;
  if (has_line_starting(text, {".target sm_"})) return Language::ptx;
  if (has_line_starting(text, {"define ", "declare ", "target triple"})) return Language::ir;
  if (has_line_starting(text, {".amdgcn_target", ".amdhsa_", ".text"})) return Language::assembly;
  if (text.find("__global__") != std::string_view::npos) return Language::hip;
  return std::nullopt;
}

}  // namespace

bool is_hip_name(const std::filesystem::path& name) {
  constexpr std::string_view extensions[] = {".hip", ".cu", ".cuh", ".cpp", ".cxx", ".cc", ".C"};
  return std::ranges::count(extensions, name.extension().string()) != 0;
}

std::string with_line_directive(const Input& input) {
  std::string name = replace_all(replace_all(input.name, "\\", "\\\\"), "\"", "\\\"");
  return cat("#line 1 \"", replace_all(std::move(name), "\n", "\\n"), "\"\n", input.contents);
}

Result<Source> read_source(const std::filesystem::path& file) {
  return Source{file, TRY(read_file(file))};
}

Result<Input> prepare_input(const Source& source) {
  const std::string name = source.name.empty() ? "<memory>" : source.name;
  const std::string& contents = source.contents;
  if (is_elf(as_bytes(contents))) return Input{name, contents, Language::object};
  if (contents.starts_with("BC\xC0\xDE") || contents.starts_with("\xDE\xC0\x17\x0B")) {
    return Input{name, contents, Language::ir};
  }
  if (contents.starts_with("ML\xEFR")) return Input{name, contents, Language::mlir};
  if (is_bundle(as_bytes(contents)) || is_compressed_bundle(as_bytes(contents))) {
    return unknown_language(name, "is an offload bundle, which is a finished product");
  }
  if (contents.starts_with("\xFF\xFE") || contents.starts_with("\xFE\xFF")) {
    return Diagnostic{Status::unreadable_input, "unknown-language",
                      cat(quote(name), " is UTF-16 text"), "save it as UTF-8"};
  }
  std::string text = with_plain_line_ends(contents);
  const auto language = language_of_text(name, text);
  if (!language) return unknown_language(name, "is in no language that can be built");
  return Input{name, std::move(text), *language};
}

}  // namespace wavekiln
