#include "diagnose/version_rules.h"

#include <algorithm>

#include "support/text.h"

namespace wavekiln {
namespace {

Result<> require(RocmRelease needed, RocmRelease rocm, std::string_view subject,
                 std::string_view remedy) {
  if (rocm >= needed) return {};
  return Diagnostic{
      Status::no_code_for_device, "version-mismatch",
      cat(subject, ", which ROCm ", rocm.to_string(), " cannot load"),
      cat(remedy, remedy.empty() ? "" : ", or ", "use ROCm ", needed.to_string(), " or later")};
}

}  // namespace

// Version 4 only added to the metadata, and 6 changed none of it. But 5 moved the hidden arguments.
Result<> check_metadata_version(const CodeObjectSummary& object) {
  const int metadata = object.metadata_version;
  const auto has_hidden_arguments = [](const KernelMetadata& kernel) {
    return std::ranges::any_of(kernel.arguments, &ArgumentMetadata::is_hidden);
  };
  if (metadata == 0 || (object.version >= 5) == (metadata >= 5) ||
      std::ranges::none_of(object.kernels, has_hidden_arguments)) {
    return {};
  }
  return Diagnostic{
      Status::no_code_for_device, "version-mismatch",
      cat(object.name, " has the header of code object v", object.version,
          ", but the metadata of v", metadata, ", whose hidden arguments are laid out differently"),
      cat("put .amdhsa_code_object_version ", std::max(metadata, 4),
          " at the top of its assembly, or build that with `wavekiln build`")};
}

Result<> check_rocm_loads_version(const CodeObjectSummary& object, RocmRelease rocm) {
  int loaded = object.version;
  while (RocmRelease::first_for_code_object(loaded) > rocm) --loaded;
  return require(RocmRelease::first_for_code_object(object.version), rocm,
                 cat(object.name, " is code object v", object.version),
                 object.target.processor->is_generic()
                     ? "build it for a processor by name"
                     : cat("build it from its source with --code-object-version ", loaded,
                           " (for clang, -mcode-object-version=", loaded, ')'));
}

Result<> check_rocm_knows_target(const CodeObjectSummary& object, RocmRelease rocm) {
  const Processor& processor = *object.target.processor;
  return require(RocmRelease::first_for(processor), rocm,
                 cat(object.name, " is for ", processor.name),
                 processor.is_generic() ? "build it for a processor by name" : "");
}

Result<> check_rocm_expands(const Compression& compression, std::string_view bundle_name,
                            RocmRelease rocm) {
  const bool reads_older_format = rocm >= RocmRelease::first_for_compressed_bundle(2);
  return require(RocmRelease::first_for_compressed_bundle(compression.version), rocm,
                 cat(bundle_name, " is a compressed bundle of format ", compression.version),
                 reads_older_format ? "set COMPRESSED_BUNDLE_FORMAT_VERSION=2 when compiling"
                                    : "compile it without --offload-compress");
}

}  // namespace wavekiln
