// `run` sets up the environment and then becomes the program, so its status, signals and streams
// are the program's own.
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "backends/registry.h"
#include "cli/command.h"
#include "container/bundle.h"
#include "container/compression.h"
#include "container/host_file.h"
#include "doctor/loader_rules.h"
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

// The device code in or of a file. Arguments may be large data files, so look before reading.
std::optional<Bytes> device_code_in(const std::string& file) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return std::nullopt;
  if (auto section = read_first_bundle(file)) return section;
  std::string start(64, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  const ByteView head = as_bytes(start);
  if (!is_amdgpu_elf(head) && !is_bundle(head) && !is_compressed_bundle(head)) return std::nullopt;
  const auto whole = read_file(file);
  return whole ? std::optional(to_bytes(as_bytes(whole.value()))) : std::nullopt;
}

// Those of the program's own kernels, or of the first code object among its arguments.
std::vector<TargetId> targets_of(std::vector<std::string> command_line) {
  command_line.front() = find_program(command_line.front()).value_or("");
  for (const std::string& word : command_line) {
    const auto code = device_code_in(word);
    if (!code) continue;
    if (const auto targets = targets_in(*code, word)) return targets.value();
  }
  return {};
}

Result<> use_drop_in_library(const std::string& devices) {
  const std::string redirect = installed_path("lib/wavekiln/redirect.so");
  // LD_AUDIT is a list, and has no way to spell its separator.
  const bool has_colon = redirect.find(':') != std::string::npos;
  if (has_colon || !file_exists(redirect)) {
    return Diagnostic{
        Status::system_error, "no-hip-library",
        cat("cannot load ", quote(redirect), " into the program"),
        has_colon ? "move wavekiln to a path with no ':' in it" : "keep lib/ beside bin/"};
  }
  setenv("WAVEKILN_DEVICE", devices.c_str(), /*overwrite=*/1);
  prepend("LD_AUDIT", redirect);
  // With an auditor, the loader sizes thread-local storage before it has seen the libraries.
  prepend("GLIBC_TUNABLES", cat("glibc.rtld.optional_static_tls=", 16 * 1024));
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
    return {
        "run",
        "Run an unmodified HIP program on a device: wavekiln run [OPTIONS] -- PROGRAM [ARGS...]",
        {{"--device", "ID", &devices_,
          "emu:gfx906, hip:0, ...; repeat it for several (default: a card that fits the code, else "
          "the emulator)"}},
        R"(Examples:
  wavekiln run --device emu:gfx906 -- ./host_program saxpy.hsaco
  wavekiln run --device emu:gfx906:xnack+ -- python3 launch.py
  wavekiln run --device emu:gfx942 --device emu:gfx942 -- ./two_gpus

The exit status is the program's.)",
        &command_line_};
  }

  Result<> run() override {
    if (command_line_.empty())
      return usage_error("there is no program to run", "add -- PROGRAM [ARGS...]");
    if (devices_.empty()) {
      const std::string& chosen =
          devices_.emplace_back(TRY(choose_device(targets_of(command_line_))));
      report(
          cat("wavekiln: running on ",
              chosen == "emu" ? "the emulator, for the target of the first code loaded" : chosen));
    }
    const std::string devices = join(devices_, ",");
    // Opening them here makes a wrong name this command's error and not the program's.
    Words cards;
    const auto ids = split(devices, ',');
    for (const std::string_view id : ids) {
      std::string opened = TRY(open_device(id)).info().id;
      if (!opened.starts_with("emu:")) cards.push_back(std::move(opened));
    }
    if (cards.empty()) {
      TRY(use_drop_in_library(devices));
    } else if (cards.size() == ids.size()) {
      show_only_cards(cards);
    } else {
      return usage_error("one program cannot have both cards and emulators", "name only one kind");
    }
    return become(command_line_);
  }

 private:
  Words devices_;
  std::vector<std::string> command_line_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace wavekiln::cli
