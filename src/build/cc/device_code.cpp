#include "build/cc/device_code.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

#include "build/compile/source.h"
#include "formats/container/bundle.h"
#include "formats/object/version3.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

bool suits_any(const TargetId& code, std::span<const TargetId> targets) {
  return std::ranges::any_of(
      targets, [&](const TargetId& target) { return combine(code, target).has_value(); });
}

Result<> check_was_asked_for(const CodeObject& object, std::span<const TargetId> asked) {
  if (asked.empty() || suits_any(object.target, asked)) return {};
  return Diagnostic{
      Status::compile_failed, "target-mismatch",
      cat(object.name, " is for ", object.target.to_string(), ", but --offload-arch asks for ",
          join(names_of(asked))),
      cat("add --offload-arch=", object.target.to_string(), ", or make it again for the other")};
}

Result<CodeObject> parse(const Source& object) {
  return CodeObject::parse(as_bytes(object.contents), quote(object.name));
}

void note_symbols(const CodeObject& linked, std::span<const Source> objects,
                  std::span<const CodeObject> parsed, DeviceCode& code) {
  for (const KernelMetadata& kernel : linked.kernels) {
    const auto origin = std::ranges::find_if(parsed, [&](const CodeObject& object) {
      return combine(object.target, linked.target) && object.find_kernel(kernel.name) != nullptr;
    });
    if (kernel.is_run_by_loader() || origin == parsed.end()) continue;
    code.kernels.push_back({kernel, objects[origin - parsed.begin()].name});
  }
  for (const Symbol& symbol : linked.symbols) {
    const bool is_new = std::ranges::count(code.variables, symbol.name, &Symbol::name) == 0;
    if (symbol.is_exported && !symbol.is_function && is_new) code.variables.push_back(symbol);
  }
  code.newest_version = std::max(code.newest_version, linked.version);
}

// Labels only get shorter, so everything stays where it is.
Result<> rewrite_bundle(std::span<std::byte> bytes, std::string_view name) {
  auto table = read_bundle_table(bytes, name);
  if (!table) return {};
  std::vector<BundleRow> rows = table.value();
  for (BundleRow& row : rows) {
    const auto target = row.target();
    if (!target || !fits(row.offset, row.size, bytes.size())) continue;
    const std::span<std::byte> entry = bytes.subspan(row.offset, row.size);
    if (!is_amdgpu_elf(entry)) continue;
    TRY(rewrite_as_version3(entry, cat("the ", target->to_string(), " code in ", name)));
    row.label = version3_label(*target);
  }
  Bytes rewritten = write_bundle_table(rows);
  rewritten.resize(write_bundle_table(table.value()).size());
  std::ranges::copy(rewritten, bytes.begin());
  return {};
}

}  // namespace

Result<Binary> compile_kernel_source(const Source& source, CompileOptions options,
                                     std::span<const TargetId> asked,
                                     std::span<const TargetId> fallback, Reporter& reporter) {
  options.format = Format::object;
  if (asked.empty() || TRY(prepare_input(source)).language == Language::assembly) {
    Result<Binary> own = reporter.compile({&source, 1}, options);
    if (own)
      TRY(check_was_asked_for(TRY(CodeObject::parse(own.value(), quote(source.name))), asked));
    if (own || own.error().rule != "no-target") return own;
  }
  options.more_targets = names_of(asked.empty() ? fallback : asked);
  return reporter.compile({&source, 1}, options);
}

void lower_version_label(Source& object, int newest_loadable) {
  const Result<CodeObject> parsed = parse(object);
  if (!parsed || parsed->is_linked || parsed->metadata_version == 0) return;
  const int oldest =
      std::max(parsed->metadata_version, parsed->target.processor->oldest_code_object_version());
  if (parsed->version > oldest && (parsed->version > newest_loadable || oldest == 4)) {
    object.contents[llvm::ELF::EI_ABIVERSION] = static_cast<char>(oldest - 2);
  }
}

Result<DeviceCode> link_device_objects(std::span<const Source> objects, CompileOptions options,
                                       std::span<const TargetId> asked, Reporter& reporter) {
  std::vector<CodeObject> parsed;
  std::vector<TargetId> targets(asked.begin(), asked.end());
  for (const Source& object : objects) {
    const TargetId target = parsed.emplace_back(TRY(parse(object))).target;
    TRY(check_was_asked_for(parsed.back(), asked));
    if (!suits_any(target, targets)) targets.push_back(target);
  }

  DeviceCode code;
  std::vector<CodeObject> linked;
  for (const TargetId& target : targets) {
    std::vector<Source> suited;
    const CodeObject* finished = nullptr;
    for (std::size_t index = 0; index < objects.size(); ++index) {
      if (!combine(parsed[index].target, target)) continue;
      suited.push_back(objects[index]);
      if (parsed[index].is_linked) finished = &parsed[index];
    }
    if (suited.empty()) {
      return Diagnostic{
          Status::compile_failed, "target-mismatch",
          cat("--offload-arch asks for ", target.to_string(), ", but no kernel input is for it"),
          "add a version of the kernels for that target, or leave it out"};
    }
    options.target = target.to_string();
    if (finished == nullptr || suited.size() > 1) {
      linked.push_back(
          TRY(CodeObject::parse(TRY(reporter.compile(suited, options)), "the device code")));
    } else {
      CodeObject& copy = linked.emplace_back(*finished);
      if (options.code_object_version == 3) TRY(rewrite_as_version3(copy.bytes, copy.name));
    }
    note_symbols(linked.back(), objects, parsed, code);
  }

  std::vector<BundleEntry> entries;
  for (std::size_t index = 0; index < targets.size(); ++index) {
    entries.push_back({combine(targets[index], linked[index].target).value_or(targets[index]),
                       linked[index].bytes});
  }
  code.targets = targets;
  code.bundle = TRY(write_bundle(entries));
  return code;
}

Result<> rewrite_file_as_version3(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return {};
  std::string file = TRY(read_file(path));
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(file));
  if (is_amdgpu_elf(bytes)) TRY(rewrite_as_version3(bytes, quote(path)));
  for (auto at = file.find(bundle_magic); at != std::string::npos;
       at = file.find(bundle_magic, at + 1)) {
    TRY(rewrite_bundle(bytes.subspan(at), quote(path)));
  }
  return write_file(path, bytes);
}

}  // namespace wavekiln::cc
