#include "api/hip/rtc.h"
#include <algorithm>
#include "api/hip/process.h"
#include "api/hip/release.h"
#include "build/compile/precompiled_header.h"
#include "build/compile/source.h"
#include "build/compile/toolchain.h"
#include "formats/object/code_object.h"
#include "support/file.h"
#include "support/host.h"
#include "support/program.h"
#include "support/temporary_folder.h"

namespace wavekiln::hip {
namespace {

namespace fs = std::filesystem;

std::string probe_name(Size index) { return cat("__wavekiln_name_", index); }

// A pointer for each name expression, so that the compiler says which symbol it means.
std::string probes(const RtcProgram& program) {
  std::string text;
  for (Size index = 0; const auto& [expression, symbol] : program.lowered_names) {
    text += cat("\nextern \"C\" { __device__ __attribute__((used)) const void* ",
                probe_name(index++), " = (const void*)&", expression, "; }");
  }
  return text;
}

std::string symbol_behind(const CodeObject& object, const std::string& probe) {
  const Symbol* pointer = object.find_symbol(probe);
  if (pointer == nullptr) return "";
  const auto relocation =
      std::ranges::find(object.relocations, pointer->address, &Relocation::address);
  if (relocation == object.relocations.end()) return "";
  const std::uint64_t address = relocation->symbol.address + relocation->addend;
  const auto symbol = std::ranges::find_if(
      object.symbols, [&](const Symbol& it) { return it.address == address && it.size > 0; });
  return symbol != object.symbols.end() ? symbol->name : "";
}

Result<> write_header(const Source& header, const TemporaryFolder& folder) {
  const fs::path name = fs::path(header.name).lexically_normal();
  if (name.empty() || name.is_absolute() || *name.begin() == "..") {
    return Diagnostic{Status::invalid_argument, "bad-option",
                      cat("a header is named ", quote(header.name)),
                      "give it a relative name with no '..'"};
  }
  const fs::path path = fs::path(folder / "headers") / name;
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  return write_file(path, as_bytes(header.contents));
}

}  // namespace

std::string plain_expression(std::string_view expression) {
  expression = trim(expression);
  return std::string(expression.starts_with('&') ? trim(expression.substr(1)) : expression);
}

Result<CompileOptions> rtc_options(std::span<const char* const> flags) {
  CompileOptions options{.hip_flags = {release() < 7 ? "-std=c++14" : "-std=c++17"}};
  const Result<Toolchain> toolchain = Toolchain::find({});
  if (toolchain && toolchain->release().major >= 6) {
    // Without the version, clang's own header makes malloc trap.
    const auto [major, minor, patch] = toolchain->release();
    append(options.hip_flags,
           {"-D__HIPCC_RTC__", cat("-DHIP_VERSION_MAJOR=", major),
            cat("-DHIP_VERSION_MINOR=", minor), cat("-DHIP_VERSION_PATCH=", patch)});
  }
  for (Size index = 0; index < flags.size(); ++index) {
    const std::string_view flag = flags[index] != nullptr ? flags[index] : "";
    const std::string_view value = flag.substr(flag.find('=') + 1);
    if (flag.starts_with("--offload-arch=") || flag.starts_with("--gpu-architecture=")) {
      options.target = value;
    } else if (flag.starts_with("-mcode-object-version=")) {
      options.code_object_version = parse_number<int>(value).value_or(-1);
    } else if (flag.size() == 3 && flag.starts_with("-O") && flag[2] >= '0' && flag[2] <= '3') {
      options.opt_level = flag[2] - '0';
    } else if (flag == "-mllvm" && index + 1 < flags.size()) {
      options.llvm_flags.emplace_back(flags[++index]);
    } else if (!flag.empty() && flag != "-hip-pch") {
      if (flag == "-fgpu-rdc") options.format = Format::bitcode;
      options.hip_flags.emplace_back(flag);
    }
  }
  if (options.target.empty()) options.target = TRY(this_process())->current().device.info().target;
  return options;
}

Result<> compile_program(RtcProgram& program, CompileOptions options) {
  const TemporaryFolder folder = TRY(TemporaryFolder::create());
  for (const Source& header : program.headers) TRY(write_header(header, folder));
  append(options.hip_flags,
         flags_to_start_with(installed_path("share/wavekiln/rtc_prelude.h"), options, folder));
  append(options.hip_flags, {"-I", folder / "headers"});

  // The name may be anything, and the language is told from it.
  const std::string& name = program.source.name;
  const Source source{is_hip_name(name) ? name : name + ".hip",
                      program.source.contents + probes(program)};
  Binary binary = TRY(compile(source, options));
  program.log = std::move(binary.log);
  program.code = std::move(binary.bytes);
  if (options.format == Format::bitcode) return {};

  const CodeObject object = TRY(CodeObject::parse(program.code, "the program"));
  for (Size index = 0; auto& [expression, symbol] : program.lowered_names)
    symbol = symbol_behind(object, probe_name(index++));
  return {};
}

}  // namespace wavekiln::hip
