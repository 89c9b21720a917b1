#include "diagnose/loader_rules.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "diagnose/undefined_names.h"
#include "formats/container/compression.h"
#include "formats/object/descriptor.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

constexpr int oldest_version = 3;
constexpr int newest_version = 6;

Diagnostic refuse(std::string rule, std::string message, std::string fix) {
  return {Status::no_code_for_device, std::move(rule), std::move(message), std::move(fix)};
}

// ROCm can make a card pose as another with the same instructions, which needs no source.
std::string other_way_to_run(std::span<const TargetId> held, const Processor& card) {
  for (const TargetId& code : held) {
    const Processor& wanted = *code.processor;
    if (card.is_rdna() && !wanted.is_generic() && wanted.major == card.major &&
        wanted.minor == card.minor) {
      return cat(", or run it with HSA_OVERRIDE_GFX_VERSION=", wanted.major, '.', wanted.minor, '.',
                 wanted.stepping);
    }
  }
  return "";
}

Diagnostic mismatch(std::string_view name, std::span<const TargetId> held, const TargetId& device) {
  const std::vector<std::string> names = names_of(held);
  const bool only_settings_differ =
      std::ranges::any_of(held, [&](const auto& code) { return device.has_processor_for(code); });
  return refuse(only_settings_differ ? "feature-mismatch" : "target-mismatch",
                cat(name, " has code for ", names.empty() ? "no AMD target" : join(names),
                    ", but the device is ", device.to_string()),
                cat("build it with --target ", device.processor->name,
                    only_settings_differ ? ", which leaves xnack and sramecc open"
                                         : other_way_to_run(held, *device.processor)));
}

std::vector<TargetId> targets_of(std::span<const BundleEntry> entries) {
  std::vector<TargetId> targets;
  for (const BundleEntry& entry : entries) targets.push_back(entry.target);
  return targets;
}

Result<CodeObject> select_from_bundle(ByteView bundle, std::string_view name,
                                      const TargetId& device) {
  const auto entries = TRY(read_bundle(bundle, name));
  CodeObject object = TRY(parse_entry(TRY(choose_entry(entries, name, device)), name));
  TRY(check_label(object, device));
  return object;
}

Result<> check_form(const CodeObject& object) {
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
  return {};
}

Result<> check_relocation(const CodeObject& object, const Relocation& relocation) {
  const Symbol& symbol = relocation.symbol;
  // ROCr makes no exception for a weak one.
  if (!symbol.name.empty() && !symbol.is_defined) {
    return refuse("undefined-symbol",
                  cat(object.name, " uses ", quote(symbol.name), ", which nothing defines"),
                  symbol.is_weak ? "define it, or link with `wavekiln build`, which makes it null"
                                 : where_to_define(symbol.name));
  }
  const auto bad = [&](std::string_view problem) {
    return refuse("bad-relocation", cat(object.name, " has a relocation ", problem),
                  "link it with `wavekiln build` or `ld.lld -shared`");
  };
  using namespace llvm::ELF;
  const std::uint32_t type = relocation.type;
  const bool is_wide = type == R_AMDGPU_ABS64 || type == R_AMDGPU_RELATIVE64;
  if (type == R_AMDGPU_NONE) return {};
  if (!is_wide && type != R_AMDGPU_ABS32 && type != R_AMDGPU_ABS32_LO && type != R_AMDGPU_ABS32_HI)
    return bad(cat("of type ", type, ", which no loader applies"));
  if (object.segment_holding(relocation.address, is_wide ? 8 : 4) == nullptr)
    return bad("outside its segments");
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

// An entry for the device's own processor beats a generic one.
Result<BundleEntry> choose_entry(std::span<const BundleEntry> entries, std::string_view name,
                                 const TargetId& device) {
  const BundleEntry* best = nullptr;
  for (const BundleEntry& entry : entries) {
    if (!device.runs(entry.target)) continue;
    if (entry.target.processor == device.processor) return entry;
    if (best == nullptr) best = &entry;
  }
  if (best == nullptr) return mismatch(name, targets_of(entries), device);
  return *best;
}

Result<CodeObject> parse_entry(const BundleEntry& entry, std::string_view bundle_name) {
  Result<CodeObject> object = CodeObject::parse(
      entry.contents, cat("the ", entry.target.to_string(), " entry of ", bundle_name));
  if (!object) return refuse(object.error().rule, object.error().message, object.error().fix);
  return object;
}

Result<> check_label(const CodeObject& entry, const TargetId& device) {
  if (device.runs(entry.target)) return {};
  return refuse("bundle-label-mismatch",
                cat(entry.name, " really holds code for ", entry.target.to_string()),
                "bundle it under its own target, or use `wavekiln build --format fatbin`");
}

Result<> check_target(const CodeObject& object, const TargetId& device) {
  if (device.runs(object.target)) return {};
  return mismatch(object.name, {&object.target, 1}, device);
}

bool has_loadable_form(const CodeObject& object) { return static_cast<bool>(check_form(object)); }

Findings load_faults(const CodeObject& object) {
  Findings faults;
  std::set<std::string> said;
  const auto note = [&](const Result<>& checked, const std::string& kernel = "") {
    if (!checked && said.insert(checked.error().message).second)
      faults.push_back({.diagnostic = checked.error(), .kernel = kernel, .stops_load = true});
  };
  note(check_form(object));
  if (!faults.empty()) return faults;
  for (const Relocation& relocation : object.relocations)
    note(check_relocation(object, relocation));

  std::unordered_map<std::string_view, const Symbol*> symbols;
  for (const Symbol& symbol : object.symbols) symbols.emplace(symbol.name, &symbol);
  for (const KernelMetadata& kernel : object.kernels)
    note(check_descriptor(object, kernel, symbols[kernel.symbol]), kernel.name);
  return faults;
}

Result<> check_loadable(const CodeObject& object) {
  const Findings faults = load_faults(object);
  return faults.empty() ? Result<>() : faults.front().diagnostic;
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
  TRY(check_target(object, device));
  TRY(check_loadable(object));
  return object;
}

}  // namespace wavekiln
