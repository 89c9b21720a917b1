#include "cli/replace.h"

#include <algorithm>
#include <filesystem>

#include "build/compile/worker_pool.h"
#include "cli/command.h"
#include "cli/edited_targets.h"
#include "cli/supervise.h"
#include "runtime/backends/registry.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

// A relative path was meant from where the listing was made, which is likely here or beside it.
std::optional<DeviceFile> open_origin(const Replacement& replacement) {
  if (!replacement.header || !replacement.header->origin) return std::nullopt;
  const std::filesystem::path path = replacement.header->origin->file;
  for (const auto& place : {path, std::filesystem::path(replacement.name).parent_path() / path}) {
    if (std::error_code ignored; !is_regular_file(place, ignored)) continue;
    auto file = DeviceFile::open(place);
    if (file && belongs_to(replacement, file.value())) return std::move(file).value();
  }
  return std::nullopt;
}

Result<std::size_t> find_home(const Replacement& replacement, std::vector<DeviceFile>& files) {
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (belongs_to(replacement, files[index])) return index;
  }
  if (auto origin = open_origin(replacement)) {
    files.push_back(std::move(*origin));
    return files.size() - 1;
  }
  return Diagnostic{Status::compile_failed, "wrong-origin",
                    cat("the code that ", quote(replacement.name),
                        " replaces is neither in the program nor in a file among its arguments"),
                    "name the library or code object that has it with --replace-in; if the program "
                    "has been built again, list it again"};
}

}  // namespace

Result<Replacing> Replacing::prepare(std::span<const std::string> edits,
                                     std::vector<DeviceFile> files, const PatchOptions& options) {
  std::vector<Diagnostic> warnings;
  std::map<std::size_t, std::vector<Replacement>> by_file;
  for (Replacement& replacement : TRY(build_replacements(edits, {options.target}, warnings)))
    by_file[TRY(find_home(replacement, files))].push_back(std::move(replacement));
  report(warnings);

  Replacing replacing;
  std::vector<Swap> swaps;
  for (const auto& [index, replacements] : by_file) {
    Patched patched = TRY(patch_images(files[index], replacements, options));
    report(patched.notes);
    for (auto& [number, contents] : patched.images) {
      const Image& image = files[index].images()[number];
      if (image.fetch) {
        return Diagnostic{
            Status::not_supported, "unsupported",
            cat(image.name, " is in a kpack archive, and cannot be replaced while a program runs"),
            "use `wavekiln patch`, and run what that writes"};
      }
      swaps.push_back({image.name, image.bytes, std::move(contents)});
      replacing.edited_.push_back({image.name, patched.targets[number]});
    }
  }
  stop_idle_workers();
  replacing.table_ = TRY(SwapTable::publish(swaps));
  return replacing;
}

Result<> Replacing::check_takes_effect(std::span<const std::string> devices) const {
  std::vector<TargetId> targets;
  for (const std::string& id : devices) {
    if (const auto target = TargetId::parse(TRY(describe_device(id)).target))
      targets.push_back(target.value());
  }
  for (const auto& [image, of] : edited_) {
    const auto takes_an_edit = [&](const TargetId& device) {
      return std::ranges::any_of(
          of.changed, [&](const TargetId& entry) { return takes_entry(device, entry, of.held); });
    };
    if (std::ranges::any_of(targets, takes_an_edit)) continue;
    return Diagnostic{Status::compile_failed, "target-mismatch",
                      cat("the edit to ", image, " is for ", join(names_of(of.changed)),
                          ", so it would not run on ", join(devices)),
                      "leave out --device, or edit the code for that device"};
  }
  return {};
}

std::optional<std::string> Replacing::emulator() const {
  if (edited_.empty()) return std::nullopt;
  const Patched::Targets& of = edited_.front().targets;
  for (const TargetId& entry : of.changed) {
    if (const auto device = emulator_that_takes(entry, of.held))
      return "emu:" + device->to_string();
  }
  return std::nullopt;
}

Result<> Replacing::go_on_swapping() const {
  return go_on_supervised([&](int status) -> Result<int> {
    const std::vector<std::string> unused = table_.unused();
    for (const std::string& image : unused) {
      report(Diagnostic{
          Status::compile_failed, "not-replaced",
          cat("the program was not seen to load ", image, ", so its new code did not run"),
          "check that it gets that far, and keeps its environment; or use `patch`"}
                 .to_string());
    }
    return status == 0 && !unused.empty() ? 1 : status;
  });
}

}  // namespace wavekiln::cli
