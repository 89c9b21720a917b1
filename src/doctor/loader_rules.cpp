#include "doctor/loader_rules.h"

#include <algorithm>
#include <unordered_map>

#include "container/bundle.h"
#include "container/compression.h"
#include "object/descriptor.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

constexpr int oldest_version = 3;
constexpr int newest_version = 6;

Diagnostic refuse(std::string rule, std::string message, std::string fix) {
  return {Status::no_code_for_device, std::move(rule), std::move(message), std::move(fix)};
}

Diagnostic mismatch(std::string_view name, std::span<const TargetId> held, const TargetId& device) {
  std::vector<std::string> names;
  for (const TargetId& target : held) names.push_back(target.to_string());
  const bool only_settings_differ =
      std::ranges::any_of(held, [&](const auto& code) { return device.has_processor_for(code); });
  return refuse(only_settings_differ ? "feature-mismatch" : "target-mismatch",
                cat(name, " has code for ", names.empty() ? "no AMD target" : join(names),
                    ", but the device is ", device.to_string()),
                cat("build it with --target ", device.processor->name,
                    only_settings_differ ? ", which leaves xnack and sramecc open" : ""));
}

std::vector<TargetId> targets_of(std::span<const BundleEntry> entries) {
  std::vector<TargetId> targets;
  for (const BundleEntry& entry : entries) targets.push_back(entry.target);
  return targets;
}

// An entry for the device's own processor beats a generic one.
const BundleEntry* best_entry(std::span<const BundleEntry> entries, const TargetId& device) {
  const BundleEntry* best = nullptr;
  for (const BundleEntry& entry : entries) {
    if (!device.runs(entry.target)) continue;
    if (entry.target.processor == device.processor) return &entry;
    if (best == nullptr) best = &entry;
  }
  return best;
}

Result<CodeObject> select_from_bundle(ByteView bundle, std::string_view name,
                                      const TargetId& device) {
  const auto entries = TRY(read_bundle(bundle, name));
  const BundleEntry* entry = best_entry(entries, device);
  if (entry == nullptr) return mismatch(name, targets_of(entries), device);

  const std::string entry_name = cat("the ", entry->target.to_string(), " entry of ", name);
  Result<CodeObject> object = CodeObject::parse(entry->contents, entry_name);
  if (!object) return refuse(object.error().rule, object.error().message, object.error().fix);
  if (!device.runs(object->target)) {
    return refuse("bundle-label-mismatch",
                  cat(entry_name, " really holds code for ", object->target.to_string()),
                  "bundle it under its own target, or use `wavekiln build --format fatbin`");
  }
  return object;
}

Result<> check_relocations(const CodeObject& object) {
  for (const Relocation& relocation : object.relocations) {
    const Symbol& symbol = relocation.symbol;
    if (symbol.name.empty() || symbol.is_defined || symbol.is_weak) continue;
    const bool from_device_libs =
        symbol.name.starts_with("__ocml_") || symbol.name.starts_with("__ockl_");
    return refuse("undefined-symbol",
                  cat(object.name, " uses ", quote(symbol.name), ", which nothing defines"),
                  from_device_libs
                      ? "link the device libraries, as `wavekiln build` does when given the IR"
                      : "link in the file that defines it");
  }
  return {};
}

Result<> check_descriptor(const CodeObject& object, const KernelMetadata& kernel,
                          const Symbol* descriptor) {
  if (descriptor == nullptr || !descriptor->is_defined ||
      object.segment_holding(descriptor->address, sizeof(KernelDescriptor)) == nullptr) {
    return refuse("descriptor-missing",
                  cat("the metadata in ", object.name, " says that kernel ", quote(kernel.name),
                      " has the descriptor ", quote(kernel.symbol), ", but there is none"),
                  "set .symbol to the name in the .amdhsa_kernel directive, followed by .kd");
  }
  if (!descriptor->is_exported) {
    return refuse("kernel-not-exported",
                  cat("kernel ", quote(kernel.name), " is in ", object.name,
                      ", but is hidden or local, so the loader cannot see it"),
                  "give it external linkage and protected visibility (.globl and .protected)");
  }
  return {};
}

}  // namespace

Result<> check_loadable(const CodeObject& object) {
  if (!object.is_linked) {
    return refuse("not-linked", cat(object.name, " is a relocatable object that was never linked"),
                  "pass it through `wavekiln build`, or link it with `ld.lld -shared`");
  }
  if (object.version < oldest_version || object.version > newest_version) {
    return refuse("version-mismatch",
                  cat(object.name, " is code object v", object.version, ", and only v",
                      oldest_version, " to v", newest_version, " can be loaded"),
                  "build it again from its source");
  }
  TRY(check_relocations(object));

  std::unordered_map<std::string_view, const Symbol*> symbols;
  for (const Symbol& symbol : object.symbols) symbols.emplace(symbol.name, &symbol);
  for (const KernelMetadata& kernel : object.kernels) {
    TRY(check_descriptor(object, kernel, symbols[kernel.symbol]));
  }
  return {};
}

Result<std::vector<TargetId>> targets_in(ByteView image, std::string_view name) {
  if (is_compressed_bundle(image)) {
    const Bytes expanded = TRY(expand_bundle(image, name));
    return targets_of(TRY(read_bundle(expanded, name)));
  }
  if (is_bundle(image)) return targets_of(TRY(read_bundle(image, name)));
  return std::vector{TRY(CodeObject::parse(image, name)).target};
}

Result<CodeObject> select_code(ByteView image, std::string_view name, const TargetId& device) {
  Bytes expanded;
  if (is_compressed_bundle(image)) {
    expanded = TRY(expand_bundle(image, name));
    image = expanded;
  }
  CodeObject object = TRY(is_bundle(image) ? select_from_bundle(image, name, device)
                                           : CodeObject::parse(image, name));
  if (!device.runs(object.target)) return mismatch(name, {&object.target, 1}, device);
  TRY(check_loadable(object));
  return object;
}

}  // namespace wavekiln
