// An offload bundle holds one code object for each of several targets. After a 24-byte magic string
// comes a 64-bit count, and for each entry its offset, size, label length and label. A label reads
// "hipv4-amdgcn-amd-amdhsa--gfx906:xnack-". By convention an empty "host-" entry comes first.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/target/target_id.h"
#include "support/bytes.h"
#include "support/patchwork.h"
#include "wavekiln/result.h"

namespace wavekiln {

inline constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
inline constexpr const char* host_label = "host-x86_64-unknown-linux-gnu-";
// HIP reads only this much to find the entry table.
inline constexpr std::size_t max_bundle_table_bytes = 4096;

struct BundleRow {
  std::string label;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  // Empty for the host's entry, and for any that HIP would not consider.
  [[nodiscard]] std::optional<TargetId> target() const;
};

inline bool is_bundle(ByteView bytes) { return as_text(bytes).starts_with(bundle_magic); }

// Needs only the table itself. The rows' offsets are not checked.
Result<std::vector<BundleRow>> read_bundle_table(ByteView bytes, std::string_view name);

struct BundleEntry {
  TargetId target;
  ByteView contents;
};

// The entries for AMD targets.
Result<std::vector<BundleEntry>> read_bundle(ByteView bytes, std::string_view name);
Result<Bytes> write_bundle(std::span<const BundleEntry> entries);
std::string label_for(const BundleEntry& entry);

// Any entry, be it for the host or for a target that is not known here.
struct LabelledEntry {
  std::string label;
  ByteView contents;
};

Result<std::vector<LabelledEntry>> read_every_entry(ByteView bytes, std::string_view name);
Result<Patchwork> lay_out_bundle(std::span<const LabelledEntry> entries);
// Of the bundle at the start of `bytes`.
Result<std::uint64_t> plain_bundle_size(ByteView bytes, std::string_view name);

// ROCm 4.0 matches only this spelling, "hip-amdgcn-amd-amdhsa-gfx801". Later ones take it too.
std::string version3_label(const TargetId& target);
// The magic string and the entry table.
Bytes write_bundle_table(std::span<const BundleRow> rows);

}  // namespace wavekiln
