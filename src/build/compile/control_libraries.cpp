#include "build/compile/control_libraries.h"

#include <algorithm>

#include "support/cache.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

// A library of constants that tell the others what they are being compiled for.
struct ControlLibrary {
  std::string file;
  std::string ir;
};

std::string constant(std::string_view name, std::string_view type, unsigned value) {
  return cat("@__oclc_", name, " = linkonce_odr hidden addrspace(4) constant ", type, ' ', value,
             '\n');
}

std::vector<ControlLibrary> control_libraries(const HipRequest& request,
                                              const fs::path& installed) {
  // clang 22 no longer links the libraries of the last two, so they ride along with the first.
  std::vector<ControlLibrary> libraries{
      {cat("oclc_abi_version_", request.version * 100, ".bc"),
       constant("ABI_version", "i32", request.version * 100) +
           constant("daz_opt", "i8", request.has("-fgpu-flush-denormals-to-zero") ? 1 : 0) +
           constant("correctly_rounded_sqrt32", "i8",
                    request.has("-fno-hip-fp32-correctly-rounded-divide-sqrt") ? 0 : 1)}};
  for (const TargetId& target : request.targets) {
    std::string file = cat("oclc_isa_version_", target.processor->name.substr(3), ".bc");
    if (file_exists(installed / file)) continue;
    libraries.push_back(
        {std::move(file), constant("ISA_version", "i32", target.processor->isa_version())});
  }
  return libraries;
}

Result<> generate(const ControlLibrary& library, const std::string& clang, const fs::path& folder) {
  const Finish made = TRY(run_captured({clang, cat("--target=", amdgpu_triple), "-nogpulib", "-w",
                                        "-c", "-emit-llvm", "-x", "ir", "-", "-o", "-"},
                                       library.ir));
  if (made.status == 0) return write_file(folder / library.file, as_bytes(made.output));
  return Diagnostic{Status::invalid_argument, "no-compiler",
                    cat(quote(clang), " cannot compile for AMD GPUs"),
                    "use an LLVM that was built with the AMDGPU target", made.errors};
}

// Each step leaves what is there alone or replaces it whole, so builds may share the folder.
Result<std::string> fill(const fs::path& folder, const fs::path& installed,
                         std::span<const ControlLibrary> generated, const std::string& clang) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  for (const ControlLibrary& library : generated) {
    if (!file_exists(folder / library.file)) TRY(generate(library, clang, folder));
  }
  for (const auto& file : fs::directory_iterator(installed, ignored)) {
    fs::create_symlink(file, folder / file.path().filename(), ignored);
  }
  return folder.string();
}

}  // namespace

Result<std::string> complete_device_libs(const std::string& installed, const HipRequest& request,
                                         const std::string& clang, const TemporaryFolder& scratch) {
  const std::vector<ControlLibrary> generated = control_libraries(request, installed);
  if (const fs::path cache = cache_folder(); !cache.empty() && make_private(cache)) {
    std::string key = cat(installed, '\n', identity_of(installed), clang, '\n', identity_of(clang));
    for (const ControlLibrary& library : generated) key += library.file + library.ir;
    if (auto folder = fill(cache / "bitcode" / digest(key), installed, generated, clang))
      return folder;
  }
  return fill(scratch / "bitcode", installed, generated, clang);
}

}  // namespace wavekiln
