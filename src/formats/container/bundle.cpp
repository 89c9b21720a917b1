#include "formats/container/bundle.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <array>

#include "support/damage.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

constexpr std::size_t first_row = bundle_magic.size() + 8;
constexpr std::size_t row_header_bytes = 24;
constexpr std::size_t entry_alignment = 4096;

Diagnostic damaged(std::string_view name, std::string_view reason) {
  return damaged_file(cat(name, " is a damaged offload bundle: ", reason));
}

Diagnostic too_many_targets(std::size_t count) {
  return {Status::invalid_argument, "too-many-targets",
          cat("the labels of ", count,
              " targets do not fit in the 4096 bytes of a bundle that HIP reads"),
          "use generic targets such as gfx11-generic, or build several bundles"};
}

}  // namespace

std::string label_for(const BundleEntry& entry) {
  const bool is_version3 = entry.contents.size() > llvm::ELF::EI_ABIVERSION &&
                           entry.contents[llvm::ELF::EI_ABIVERSION] == std::byte{1};
  return is_version3 ? version3_label(entry.target)
                     : cat("hipv4-", amdgpu_triple, "--", entry.target.to_string());
}

std::optional<TargetId> BundleRow::target() const {
  const std::string_view kind = std::string_view(label).substr(0, label.find("-amdgcn-"));
  if (kind != "hip" && kind != "hipv4" && kind != "hcc") return std::nullopt;
  const auto parsed = TargetId::parse_after_triple(label);
  return parsed ? std::optional(parsed.value()) : std::nullopt;
}

Result<std::vector<BundleRow>> read_bundle_table(ByteView bytes, std::string_view name) {
  const std::size_t limit = std::min(bytes.size(), max_bundle_table_bytes);
  const auto overrun = [&] {
    return damaged(name,
                   "its entry table is cut short, or is longer than the 4096 bytes HIP reads");
  };
  if (limit < first_row) return overrun();

  std::vector<BundleRow> rows;
  const auto count = load<std::uint64_t>(&bytes[bundle_magic.size()]);
  for (std::size_t at = first_row; rows.size() < count;) {
    if (!fits(at, row_header_bytes, limit)) return overrun();
    const auto [offset, size, label_size] = load<std::array<std::uint64_t, 3>>(&bytes[at]);
    at += row_header_bytes;
    if (!fits(at, label_size, limit)) return overrun();
    rows.push_back({std::string(as_text(bytes.subspan(at, label_size))), offset, size});
    at += label_size;
  }
  return rows;
}

Result<std::vector<BundleEntry>> read_bundle(ByteView bytes, std::string_view name) {
  std::vector<BundleEntry> entries;
  for (const BundleRow& row : TRY(read_bundle_table(bytes, name))) {
    const auto target = row.target();
    if (!target) continue;
    if (!fits(row.offset, row.size, bytes.size())) {
      return damaged(name, cat("the entry for ", target->to_string(), " lies past its end"));
    }
    entries.push_back({*target, bytes.subspan(row.offset, row.size)});
  }
  return entries;
}

Result<std::vector<LabelledEntry>> read_every_entry(ByteView bytes, std::string_view name) {
  std::vector<LabelledEntry> entries;
  for (BundleRow& row : TRY(read_bundle_table(bytes, name))) {
    if (!fits(row.offset, row.size, bytes.size()))
      return damaged(name, cat("the entry ", quote(row.label), " lies past its end"));
    entries.push_back({std::move(row.label), bytes.subspan(row.offset, row.size)});
  }
  return entries;
}

Result<std::uint64_t> plain_bundle_size(ByteView bytes, std::string_view name) {
  std::uint64_t table_end = first_row;
  std::uint64_t end = 0;
  for (const auto& [label, contents] : TRY(read_every_entry(bytes, name))) {
    table_end += row_header_bytes + label.size();
    end = std::max<std::uint64_t>(end, contents.data() + contents.size() - bytes.data());
  }
  return std::max(end, table_end);
}

std::string version3_label(const TargetId& target) {
  return cat("hip-", amdgpu_triple, '-', target.processor->name);
}

Bytes write_bundle_table(std::span<const BundleRow> rows) {
  Bytes table = to_bytes(as_bytes(bundle_magic));
  append_value<std::uint64_t>(table, rows.size());
  for (const BundleRow& row : rows) {
    append_value(table, std::array<std::uint64_t, 3>{row.offset, row.size, row.label.size()});
    append(table, as_bytes(row.label));
  }
  return table;
}

Result<Patchwork> lay_out_bundle(std::span<const LabelledEntry> entries) {
  std::vector<BundleRow> rows;
  Patchwork bundle;
  bundle.pad_to(max_bundle_table_bytes);
  for (const auto& [label, contents] : entries) {
    bundle.pad_to(align_up(bundle.size(), entry_alignment));
    rows.push_back({label, bundle.size(), contents.size()});
    bundle.add(Patchwork(contents));
  }
  const Patchwork table = Patchwork::owning(write_bundle_table(rows));
  if (table.size() > max_bundle_table_bytes) return too_many_targets(entries.size() - 1);
  bundle.replace(0, table.size(), table);
  return bundle;
}

Result<Bytes> write_bundle(std::span<const BundleEntry> entries) {
  std::vector<LabelledEntry> labelled{{host_label}};
  for (const BundleEntry& entry : entries) labelled.push_back({label_for(entry), entry.contents});
  return TRY(lay_out_bundle(labelled)).joined();
}

}  // namespace wavekiln
