// `run` sets up the environment and then becomes the program, so its status, signals and streams
// are the program's own. Where there is a verdict to give, a parent stays behind for that.
#include <algorithm>
#include <filesystem>

#include "cli/command.h"
#include "cli/observed_run.h"
#include "cli/replace.h"
#include "cli/run_environment.h"
#include "cli/run_mlir.h"
#include "diagnose/loader_rules.h"
#include "edit/inspect/nvidia_file.h"
#include "formats/container/device_file.h"
#include "runtime/backends/registry.h"
#include "support/file.h"
#include "support/program.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

namespace fs = std::filesystem;

// The program and those of its arguments that hold device code.
std::vector<DeviceFile> device_files_in(Words command_line) {
  command_line.front() = find_program(command_line.front()).value_or("");
  std::vector<DeviceFile> files;
  for (const std::string& word : command_line) {
    // Reading a pipe would take what is meant for the program.
    if (std::error_code ignored; !fs::is_regular_file(word, ignored)) continue;
    if (auto file = DeviceFile::open(word)) files.push_back(std::move(file).value());
  }
  return files;
}

std::vector<TargetId> first_targets_in(std::span<const DeviceFile> files) {
  for (const DeviceFile& file : files) {
    if (const auto targets = targets_in(file.images().front().bytes, "")) return targets.value();
  }
  return {};
}

Result<std::string> device_for(const Words& command_line) {
  const std::vector<TargetId> targets = first_targets_in(device_files_in(command_line));
  if (is_observed()) return choose_emulator(targets);
  const auto other = NvidiaFile::open(find_program(command_line.front()).value_or(""), {});
  if (!targets.empty() || !other || other->code.empty()) return choose_device(targets);
  return choose_device_for_source(other->code.front().target.to_string());
}

class Run final : public Command {
 public:
  Description describe() override {
    Description description{
        "run",
        "Run an unmodified HIP, OpenCL or OpenMP program, or an MLIR one: wavekiln run [OPTIONS] "
        "-- PROGRAM [ARGS...]",
        {{"--device", "ID", &devices_,
          "emu:gfx906, hip:0, cuda:0, ...; repeat it for several (default: a "
          "card that fits the code, else "
          "the emulator)"},
         {"--hip", "WHOSE", &hip_,
          "On the emulator: own (default), or vendor for the program's own HIP library"},
         {"--replace", "FILE", &edits_,
          "Swap this code in as it is loaded; it takes what `patch` does"},
         {"--replace-in", "FILE", &libraries_,
          "A library or code object that holds the code to replace"},
         {"--force", "", &patch_options_.force,
          "With --replace, go on though the edit brings in a fault"},
         {"--fit-registers", "", &patch_options_.fit_registers,
          "With --replace, raise a descriptor that grants too few registers"}},
        R"(Examples:
  wavekiln run --device emu:gfx906 -- ./host_program saxpy.hsaco
  wavekiln run --device emu:gfx906:xnack+ -- python3 launch.py
  wavekiln run --device emu:gfx942 --device emu:gfx942 -- ./two_gpus
  wavekiln run --device emu:mi300x --hip vendor -- ./prog
  wavekiln run --replace k.s -- ./prog
  wavekiln run --device cuda:0 -- program.mlir
  wavekiln run --check -- ./prog

The exit status is the program's. It is 1 if that is 0 and there are findings, --check has had
nothing to check, or the program has not loaded what --replace gave.)",
        &command_line_};
    description.options.push_back(
        {"--target", "ID", &target_,
         "What to build an MLIR program for (default: the device's target)"});
    observe_.describe(description.options);
    observe_.describe_capture(description.options);
    flags_.describe(description.options, "--format");
    return description;
  }

  Result<> run() override {
    if (command_line_.empty())
      return usage_error("there is no program to run", "add -- PROGRAM [ARGS...]");
    TRY(check_options());
    if (!hip_.empty()) TRY(choose_hip(hip_));
    const std::string named = join(devices_, ",");
    const auto ids = split(named, ',');
    devices_ = named.empty() ? inherited_devices() : Words(ids.begin(), ids.end());
    if (observe_.any() || is_observed()) TRY(check_is_emulator(named));
    if (observe_.any()) TRY(observe());
    if (is_mlir_file(command_line_.front())) return run_mlir();

    std::optional<Replacing> replacing;
    if (!edits_.empty()) replacing = TRY(prepare_to_replace());
    // Plain "emu" leaves the target open, and an edit settles it.
    if (devices_.empty() || (replacing && devices_ == Words{"emu"})) TRY(choose(replacing));
    TRY(give_devices(devices_));
    if (replacing) {
      TRY(replacing->check_takes_effect(devices_));
      TRY(add_auditor("swap.so"));
      TRY(replacing->go_on_swapping());
    }
    return become(command_line_);
  }

 private:
  [[nodiscard]] Result<> check_options() const {
    if (edits_.empty() &&
        (!libraries_.empty() || patch_options_.force || patch_options_.fit_registers)) {
      return needs_other_option("each of --replace-in, --force and --fit-registers", "--replace");
    }
    if (is_mlir_file(command_line_.front()) || (target_.empty() && flags_ == CompileFlags()))
      return {};
    return usage_error(cat("options for building were given, but ", quote(command_line_.front()),
                           " is no .mlir file"),
                       "leave them out, or put them after the program if they are its own");
  }

  [[nodiscard]] Result<> observe() const {
    Words inputs = command_line_;
    inputs.push_back(find_program(command_line_.front()).value_or(""));
    for (const Words& more : {edits_, libraries_, flags_.files()}) append(inputs, more);
    TRY(refuse_to_overwrite(inputs, observe_.outputs()));
    return go_on_observed(observe_, command_line_.front());
  }

  Result<> choose(const std::optional<Replacing>& replacing) {
    if (devices_.empty()) devices_ = {TRY(device_for(command_line_))};
    std::string& chosen = devices_.front();
    if (replacing && (chosen == "emu" || !replacing->check_takes_effect(devices_)))
      chosen = replacing->emulator().value_or(chosen);
    report(cat("wavekiln: running on ",
               chosen == "emu" ? "the emulator, for the target of the first code loaded" : chosen));
    return {};
  }

  Result<> run_mlir() {
    if (command_line_.size() > 1) {
      return usage_error(
          cat("an MLIR program takes no arguments, but ", quote(command_line_[1]), " follows it"),
          "put options before the file");
    }
    if (devices_.size() > 1 || !edits_.empty()) {
      return usage_error("an MLIR program takes one --device, and no --replace",
                         "to edit its code, build it with --format exe first");
    }
    if ((devices_.empty() && is_observed()) || devices_ == Words{"emu"}) {
      const TargetId target =
          target_.empty() ? TargetId{&default_emulated_processor()} : TRY(TargetId::parse(target_));
      devices_ = {TRY(choose_emulator({&target, 1}))};
    }
    return run_mlir_program(command_line_.front(), join(devices_), target_, flags_);
  }

  [[nodiscard]] Result<Replacing> prepare_to_replace() const {
    std::vector<DeviceFile> files;
    for (const std::string& path : libraries_) files.push_back(TRY(DeviceFile::open(path)));
    std::ranges::move(device_files_in(command_line_), std::back_inserter(files));
    return Replacing::prepare(edits_, std::move(files), patch_options_);
  }

  Words devices_;
  std::string hip_;
  std::string target_;
  CompileFlags flags_;
  ObserveFlags observe_;
  Words edits_;
  Words libraries_;
  PatchOptions patch_options_;
  std::vector<std::string> command_line_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace wavekiln::cli
