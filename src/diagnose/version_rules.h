// Whether the versions within a file agree, and whether a given ROCm is new enough for them.
#pragma once

#include "formats/container/compression.h"
#include "formats/object/code_object.h"
#include "formats/target/rocm_release.h"

namespace wavekiln {

Result<> check_metadata_version(const CodeObjectSummary& object);

Result<> check_rocm_loads_version(const CodeObjectSummary& object, RocmRelease rocm);
Result<> check_rocm_knows_target(const CodeObjectSummary& object, RocmRelease rocm);
Result<> check_rocm_expands(const Compression& compression, std::string_view bundle_name,
                            RocmRelease rocm);

}  // namespace wavekiln
