// docs/editing.md describes the keys. They are a promise: add to them, and change none.
#include "edit/inspect/json.h"

#include <llvm/Support/JSON.h>

#include "edit/inspect/nvidia_file.h"
#include "formats/object/names.h"
#include "formats/object/occupancy.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using llvm::json::OStream;

void add_text(OStream& json, llvm::StringRef key, std::string_view text) {
  json.attribute(key, as_utf8(text));
}

void add_argument(OStream& json, const ArgumentMetadata& argument) {
  add_text(json, "name", argument.name);
  add_text(json, "type", argument.type);
  add_text(json, "kind", argument.kind);
  json.attribute("offset", argument.offset);
  json.attribute("size", argument.size);
}

void add_kernel(OStream& json, const KernelMetadata& kernel, llvm::function_ref<void()> add_needs) {
  add_text(json, "name", kernel.name);
  add_text(json, "demangled", demangled(kernel.name));
  add_needs();
  json.attribute("wave_size", kernel.wave_size);
  json.attribute("max_workgroup_size", kernel.max_workgroup_size);
  json.attribute("kernarg_bytes", kernel.kernarg_bytes);
  json.attributeArray("arguments", [&] {
    for (const ArgumentMetadata& argument : kernel.arguments)
      json.object([&] { add_argument(json, argument); });
  });
}

void add_resources(OStream& json, const KernelMetadata& kernel, const Processor& processor) {
  json.attribute("vgprs", kernel.vgprs);
  json.attribute("agprs", kernel.agprs);
  json.attribute("sgprs", kernel.sgprs);
  json.attribute("spilled_vgprs", kernel.spilled_vgprs);
  json.attribute("spilled_sgprs", kernel.spilled_sgprs);
  json.attribute("lds_bytes", kernel.lds_bytes);
  json.attribute("scratch_bytes", kernel.scratch_bytes);
  json.attribute("dynamic_stack", kernel.uses_dynamic_stack);
  json.attributeObject("occupancy", [&] {
    const Occupancy occupancy = occupancy_of(kernel, processor);
    json.attribute("waves", occupancy.waves);
    json.attribute("max_waves", occupancy.most_waves);
    add_text(json, "limit", occupancy.limit);
  });
}

void add_code(OStream& json, const nvidia::Code& code, std::span<const KernelMetadata> kernels) {
  json.attribute("bundle", code.bundle);
  add_text(json, "format", code.format());
  add_text(json, "compression", code.compression);
  add_text(json, "target", code.target.to_string());
  json.attribute("bytes", code.bytes.size());
  json.attributeArray("kernels", [&] {
    for (const KernelMetadata& kernel : kernels) {
      const auto add_needs = [&] {
        if (code.is_ptx) return;
        json.attribute("vgprs", kernel.vgprs);
        json.attribute("lds_bytes", kernel.lds_bytes);
        json.attribute("scratch_bytes", kernel.scratch_bytes);
      };
      json.object([&] { add_kernel(json, kernel, add_needs); });
    }
  });
}

void add_object(OStream& json, const FoundObject& object, const CodeObjectSummary& summary,
                const Selection& selection) {
  json.attribute("bundle", object.image->number);
  add_text(json, "format", "code-object");
  add_text(json, "member", object.image->member);
  add_text(json, "label", object.label());
  const auto& compression = object.opened->compression;
  add_text(json, "compression", compression ? compression->method_name() : "none");
  add_text(json, "target", object.target.to_string());
  json.attribute("version", summary.version);
  json.attribute("linked", summary.is_linked);
  json.attribute("bytes", object.bytes().size());
  json.attributeArray("kernels", [&] {
    for (const KernelMetadata& kernel : summary.kernels) {
      if (selection.has_kernel(kernel.name))
        json.object([&] {
          add_kernel(json, kernel, [&] { add_resources(json, kernel, *summary.target.processor); });
        });
    }
  });
}

Result<> write(const DeviceFile& file, const Selection& selection, const JsonSink& sink) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  OStream json(stream, /*IndentSize=*/2);
  Result<> result;
  json.object([&] {
    add_text(json, "file", file.path());
    add_text(json, "kind", file.kind());
    json.attributeArray("objects", [&] {
      result = selection.for_each([&](const FoundObject& object) -> Result<> {
        const CodeObjectSummary summary = TRY(CodeObjectSummary::read(object.bytes(), object.name));
        json.object([&] { add_object(json, object, summary, selection); });
        sink(std::exchange(text, {}));
        return {};
      });
    });
  });
  sink(result ? text + '\n' : "\n");
  return result;
}

void write(const NvidiaFile& file, const JsonSink& sink) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  OStream json(stream, /*IndentSize=*/2);
  json.object([&] {
    add_text(json, "file", file.path);
    add_text(json, "kind", file.kind);
    json.attributeArray("objects", [&] {
      for (std::size_t index = 0; index < file.code.size(); ++index)
        json.object([&] { add_code(json, file.code[index], file.kernels[index]); });
    });
  });
  sink(text + '\n');
}

}  // namespace

Result<> inspect_as_json(const std::string& path, const Filter& filter, const JsonSink& sink) {
  const Result<DeviceFile> file = DeviceFile::open(path);
  if (file) return write(file.value(), TRY(Selection::make(file.value(), filter)), sink);
  write(TRY(NvidiaFile::open_instead(path, filter, file.error())), sink);
  return {};
}

}  // namespace wavekiln
