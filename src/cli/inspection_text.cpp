#include <algorithm>
#include <unordered_map>

#include "cli/command.h"
#include "cli/inspection.h"
#include "object/names.h"
#include "object/occupancy.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

void add_cell(std::string& row, std::string_view text, std::size_t width) {
  row.append(width - std::min(width - 1, text.size()), ' ') += text;
}

std::string heading_of(const FoundObject& object, const CodeObjectSummary& summary) {
  std::string text = "\n";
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

  Result<> print_object(const FoundObject& object) {
    const CodeObjectSummary summary = TRY(CodeObjectSummary::read(object.bytes(), object.name));
    if (object.image != std::exchange(image_, object.image)) names_.clear();
    std::string text = heading_of(object, summary);
    if (!summary.kernels.empty())
      text += "\n  VGPRs  AGPRs  SGPRs  spills     LDS  scratch  occupancy  limit     kernel";
    for (const KernelMetadata& kernel : summary.kernels) {
      if (!selection_.has_kernel(kernel.name)) continue;
      add_row(text += '\n', kernel, *summary.target.processor);
      if (!selection_.kernels().empty()) text += details_of(kernel);
    }
    print(text);
    return {};
  }

 private:
  void add_row(std::string& row, const KernelMetadata& kernel, const Processor& processor) {
    const Occupancy occupancy = occupancy_of(kernel, processor);
    add_cell(row, cat(kernel.vgprs), 7);
    add_cell(row, cat(kernel.agprs), 7);
    add_cell(row, cat(kernel.sgprs), 7);
    add_cell(row, cat(kernel.spilled_vgprs + kernel.spilled_sgprs), 8);
    add_cell(row, cat(kernel.lds_bytes), 8);
    add_cell(row, cat(kernel.scratch_bytes, kernel.uses_dynamic_stack ? "+" : ""), 9);
    add_cell(row, cat(occupancy.waves, '/', occupancy.most_waves), 11);
    const auto [name, is_new] = names_.try_emplace(kernel.name);
    if (is_new) name->second = printable(demangled(kernel.name));
    ((row += "  ") += padded(std::string(occupancy.limit), 10)) += name->second;
  }

  const Selection& selection_;
  // Each target of a bundle has the same kernels, and demangling is slow.
  const Image* image_ = nullptr;
  std::unordered_map<std::string, std::string> names_;
};

}  // namespace

Result<> print_as_text(const DeviceFile& file, const Selection& selection) {
  print(cat(printable(file.path()), ": ", replace_all(std::string(file.kind()), "-", " "), " with ",
            count_of(selection.size(), "code object"), " for ", names_of(selection.targets())));
  Table table(selection);
  return selection.for_each([&](const FoundObject& object) { return table.print_object(object); });
}

}  // namespace wavekiln::cli
