// `run` sets up the environment and then becomes the program, so its status, signals and streams
// are the program's own.
#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "backends/registry.h"
#include "cli/command.h"
#include "cli/replace.h"
#include "cli/run_mlir.h"
#include "cli/supervise.h"
#include "container/device_file.h"
#include "doctor/loader_rules.h"
#include "inspect/nvidia_file.h"
#include "support/file.h"
#include "support/host.h"
#include "support/program.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

namespace fs = std::filesystem;

void prepend(const char* variable, const std::string& item) {
  const std::string old = environment(variable);
  setenv(variable, (old.empty() ? item : cat(item, ':', old)).c_str(), /*overwrite=*/1);
}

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

// By this command, or by one that has started it.
bool is_observed() { return !checkers::Options::from_environment().folder.empty(); }

Result<std::string> device_for(const Words& command_line) {
  const std::vector<TargetId> targets = first_targets_in(device_files_in(command_line));
  if (is_observed()) return choose_emulator(targets);
  const auto other = NvidiaFile::open(find_program(command_line.front()).value_or(""), {});
  if (!targets.empty() || !other || other->code.empty()) return choose_device(targets);
  return choose_device_for_source(other->code.front().target.to_string());
}

Result<> add_auditor(std::string_view name) {
  const std::string path = installed_path(cat("lib/wavekiln/", name));
  // LD_AUDIT is a list, and has no way to spell its separator.
  const bool has_colon = path.find(':') != std::string::npos;
  if (has_colon || !file_exists(path)) {
    return Diagnostic{
        Status::system_error, "no-hip-library",
        cat("cannot load ", quote(path), " into the program"),
        has_colon ? "move wavekiln to a path with no ':' in it" : "keep lib/ beside bin/"};
  }
  prepend("LD_AUDIT", path);
  // With an auditor, the loader sizes thread-local storage before it has seen the libraries.
  prepend("GLIBC_TUNABLES", cat("glibc.rtld.optional_static_tls=", 16 * 1024));
  return {};
}

Result<> use_drop_in_library(const std::string& devices) {
  TRY(add_auditor("redirect.so"));
  setenv("WAVEKILN_DEVICE", devices.c_str(), /*overwrite=*/1);
  // Some programs search this themselves, for a file to open.
  prepend("LD_LIBRARY_PATH", installed_path("lib/wavekiln"));
  return {};
}

// Numbers count within the devices that are visible already.
void show_only_cards(const Words& ids) {
  const std::string visible = environment("HIP_VISIBLE_DEVICES");
  const auto list = split(visible, ',');
  Words chosen;
  for (const std::string& id : ids) {
    const std::size_t number = parse_number<std::size_t>(id.substr(id.find(':') + 1)).value_or(0);
    chosen.push_back(!visible.empty() && number < list.size() ? cat(list[number]) : cat(number));
  }
  setenv("HIP_VISIBLE_DEVICES", join(chosen, ",").c_str(), /*overwrite=*/1);
}

class Run final : public Command {
 public:
  Description describe() override {
    Description description{"run",
                            "Run an unmodified HIP program, or an MLIR one: wavekiln run [OPTIONS] "
                            "-- PROGRAM [ARGS...]",
                            {{"--device", "ID", &devices_,
                              "emu:gfx906, hip:0, cuda:0, ...; repeat it for several (default: a "
                              "card that fits the code, else "
                              "the emulator)"},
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
  wavekiln run --replace k.s -- ./prog
  wavekiln run --device cuda:0 -- program.mlir
  wavekiln run --check -- ./prog

The exit status is the program's, or 1 if that is 0 and there are findings.)",
                            &command_line_};
    description.options.push_back(
        {"--target", "ID", &target_,
         "What to build an MLIR program for (default: the device's target)"});
    observe_.describe(description.options);
    flags_.describe(description.options, "--format");
    return description;
  }

  Result<> run() override {
    if (command_line_.empty())
      return usage_error("there is no program to run", "add -- PROGRAM [ARGS...]");
    if (observe_.any()) {
      TRY(check_is_emulator(join(devices_, ",")));
      Words inputs = command_line_;
      for (const Words& more : {edits_, libraries_}) append(inputs, more);
      TRY(go_on_supervised(observe_, inputs));
    }
    if (is_mlir_file(command_line_.front())) return run_mlir();
    if (!target_.empty() || flags_ != CompileFlags()) {
      return usage_error(cat("options for building were given, but ", quote(command_line_.front()),
                             " is no .mlir file"),
                         "leave them out, or put them after the program if they are its own");
    }
    if (devices_.empty()) {
      const std::string& chosen = devices_.emplace_back(TRY(device_for(command_line_)));
      report(
          cat("wavekiln: running on ",
              chosen == "emu" ? "the emulator, for the target of the first code loaded" : chosen));
    }
    const std::string devices = join(devices_, ",");
    // Finding them here makes a wrong name this command's error and not the program's.
    Words cards;
    const auto ids = split(devices, ',');
    for (const std::string_view id : ids) {
      std::string opened = TRY(describe_device(id)).id;
      if (!opened.starts_with("emu:")) cards.push_back(std::move(opened));
    }
    const auto is_amd = [](const std::string& id) { return id.starts_with("hip:"); };
    if (cards.empty()) {
      TRY(use_drop_in_library(devices));
    } else if (std::cmp_equal(std::ranges::count_if(cards, is_amd), ids.size())) {
      show_only_cards(cards);
      setenv("WAVEKILN_DEVICE", "hip:0", /*overwrite=*/1);
    } else if (ids.size() == 1) {
      // Only programs that use our MLIR library can be run there.
      setenv("WAVEKILN_DEVICE", cards.front().c_str(), /*overwrite=*/1);
    } else {
      return usage_error("one program cannot have these devices together",
                         "name emulators, or AMD cards, or one NVIDIA card");
    }
    // Last, to be the first auditor: glibc 2.36 shows dlsym to none that follows the other one.
    if (!edits_.empty()) TRY(swap_code_in());
    return become(command_line_);
  }

 private:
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
    if (devices_.empty() && is_observed()) {
      const TargetId target =
          target_.empty() ? TargetId{&default_emulated_processor()} : TRY(TargetId::parse(target_));
      devices_.push_back(TRY(choose_emulator({&target, 1})));
    }
    return run_mlir_program(command_line_.front(), join(devices_), target_, flags_);
  }

  Result<> swap_code_in() {
    std::vector<DeviceFile> files;
    for (const std::string& path : libraries_) files.push_back(TRY(DeviceFile::open(path)));
    std::ranges::move(device_files_in(command_line_), std::back_inserter(files));
    TRY(prepare_swaps(edits_, std::move(files), patch_options_));
    return add_auditor("swap.so");
  }

  Words devices_;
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
