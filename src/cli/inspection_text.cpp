#include <algorithm>
#include <array>
#include <unordered_map>

#include "cli/command.h"
#include "cli/inspection.h"
#include "formats/object/names.h"
#include "formats/object/occupancy.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

// Aligned to the right. It is written in place, since a large library has a million of them.
void add_cell(std::string& row, std::uint32_t number, std::size_t width) {
  std::array<char, 24> cell{};
  cell.fill(' ');
  auto* digit = cell.end();
  do {
    *--digit = static_cast<char>('0' + number % 10);
  } while ((number /= 10) != 0);
  row.append(std::min(digit - 1, cell.end() - width), cell.end());
}

std::string heading_of(const FoundObject& object, const CodeObjectSummary& summary) {
  std::string text = object.opened->is_bundle() || !object.image->member.empty() ? "\n" : "";
  if (object.opened->is_bundle()) text += cat("bundle ", object.image->number, ", ");
  text += cat(object.target.to_string(), ": code object v", summary.version, ", ",
              count_of(summary.kernels.size(), "kernel"), ", ",
              count_of(object.bytes().size(), "byte"));
  if (!summary.is_linked) text += ", not linked";
  if (const auto& compression = object.opened->compression)
    text += cat(", compressed with ", compression->method_name());
  if (!object.image->member.empty()) text += cat(", in ", quote(object.image->member));
  return text;
}

std::string details_of(const KernelMetadata& kernel) {
  std::string text = cat("\n      symbol ", printable(kernel.name), "\n      waves of ",
                         kernel.wave_size, ", workgroups of up to ", kernel.max_workgroup_size,
                         ", ", count_of(kernel.kernarg_bytes, "byte"), " of arguments");
  for (const ArgumentMetadata& argument : kernel.arguments) {
    text += cat("\n      ", padded(cat(argument.size, " at ", argument.offset), 11),
                trim(printable(
                    cat(padded(argument.kind, 15), trim(cat(argument.type, ' ', argument.name))))));
  }
  return text;
}

class Table {
 public:
  explicit Table(const Selection& selection) : selection_(selection) {}

  Result<> add(std::string& text, const FoundObject& object) {
    const bool has_details = !selection_.kernels().empty();
    const CodeObjectSummary summary = TRY(CodeObjectSummary::read(
        object.bytes(), object.name, has_details ? Arguments::read : Arguments::skip));
    text += heading_of(object, summary);
    if (!summary.kernels.empty())
      text += "\n  VGPRs  AGPRs  SGPRs  spills     LDS  scratch  occupancy  limit     kernel";
    for (const KernelMetadata& kernel : summary.kernels) {
      if (!selection_.has_kernel(kernel.name)) continue;
      add_row(text += '\n', kernel, *summary.target.processor);
      if (has_details) text += details_of(kernel);
    }
    text += '\n';
    return {};
  }

 private:
  void add_row(std::string& row, const KernelMetadata& kernel, const Processor& processor) {
    const Occupancy occupancy = occupancy_of(kernel, processor);
    add_cell(row, kernel.vgprs, 7);
    add_cell(row, kernel.agprs, 7);
    add_cell(row, kernel.sgprs, 7);
    add_cell(row, kernel.spilled_vgprs + kernel.spilled_sgprs, 8);
    add_cell(row, kernel.lds_bytes, 8);
    add_cell(row, kernel.scratch_bytes, 9);
    row += kernel.uses_dynamic_stack ? '+' : ' ';
    add_cell(row, occupancy.waves, occupancy.most_waves < 10 ? 8 : 7);
    (row += '/') += std::to_string(occupancy.most_waves);
    const auto [name, is_new] = names_.try_emplace(kernel.name);
    if (is_new) name->second = printable(demangled(kernel.name));
    ((row += "  ") += padded(std::string(occupancy.limit), 10)) += name->second;
  }

  const Selection& selection_;
  // Each target of a bundle has the same kernels, and demangling is slow.
  std::unordered_map<std::string, std::string> names_;
};

}  // namespace

Result<> print_as_text(const DeviceFile& file, const Selection& selection) {
  if (file.kind() != "code-object")
    print(cat(printable(file.path()), ": ", replace_all(std::string(file.kind()), "-", " "),
              " with ", count_of(selection.size(), "code object"), " for ",
              join(names_of(selection.targets()))));
  const auto describe = [&](std::span<const FoundObject> objects) -> Result<std::string> {
    Table table(selection);
    std::string text;
    for (const FoundObject& object : objects) TRY(table.add(text, object));
    return text;
  };
  return selection.describe(describe, print_part);
}

void print_as_text(const NvidiaFile& file, bool with_details) {
  print(cat(printable(file.path), ": ", replace_all(std::string(file.kind), "-", " "),
            " for NVIDIA GPUs"));
  for (std::size_t index = 0; index < file.code.size(); ++index) {
    const nvidia::Code& code = file.code[index];
    std::string text = cat("\nbundle ", code.bundle, ", ", code.target.to_string(), ": ",
                           code.format(), ", ", count_of(file.kernels[index].size(), "kernel"),
                           ", ", count_of(code.bytes.size(), "byte"));
    if (!code.is_ptx) text += "\n  registers  shared   stack  kernel";
    for (const KernelMetadata& kernel : file.kernels[index]) {
      text += '\n';
      if (!code.is_ptx) {
        add_cell(text, kernel.vgprs, 11);
        add_cell(text, kernel.lds_bytes, 8);
        add_cell(text, kernel.scratch_bytes, 8);
      }
      text += cat("  ", printable(demangled(kernel.name)), with_details ? details_of(kernel) : "");
    }
    print(text);
  }
}

}  // namespace wavekiln::cli
