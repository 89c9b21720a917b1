// `run` sets up the environment and then becomes the program, so its status, signals and streams
// are the program's own.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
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
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

namespace fs = std::filesystem;

void prepend(const char* variable, const std::string& item) {
  const std::string old = environment(variable);
  setenv(variable, (old.empty() ? item : cat(item, ':', old)).c_str(), /*overwrite=*/1);
}

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const std::string path = environment("PATH");
  for (const std::string_view folder : split(path, ':')) {
    std::string candidate = fs::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return name;
}

// The device code in or of a file. Arguments may be large data files, so look before reading.
std::optional<Bytes> device_code_in(const std::string& file) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return std::nullopt;
  if (auto section = read_fat_binary_section(file)) return section;
  std::string start(64, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  const ByteView head = as_bytes(start);
  if (!is_amdgpu_elf(head) && !is_bundle(head) && !is_compressed_bundle(head)) return std::nullopt;
  const auto whole = read_file(file);
  return whole ? std::optional(to_bytes(as_bytes(whole.value()))) : std::nullopt;
}

// Those of the program's own kernels, or of the first code object among its arguments.
std::vector<TargetId> targets_of(std::vector<std::string> command_line) {
  command_line.front() = find_program(command_line.front());
  for (const std::string& word : command_line) {
    const auto code = device_code_in(word);
    if (!code) continue;
    if (const auto targets = targets_in(*code, word)) return targets.value();
  }
  return {};
}

Result<> use_drop_in_library(const std::string& device) {
  const fs::path folder = installed_path("lib/wavekiln");
  const std::string library = folder / "libamdhip64.so.5";
  // LD_PRELOAD cannot spell a space, so such a path goes by a descriptor that the program inherits.
  const bool has_space = library.find(' ') != std::string::npos;
  const int descriptor = open(library.c_str(), has_space ? O_RDONLY : O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return Diagnostic{Status::system_error, "no-hip-library",
                      cat("cannot read ", quote(library), ": ", errno_text()),
                      "keep lib/ beside bin/"};
  }
  setenv("WAVEKILN_DEVICE", device.c_str(), /*overwrite=*/1);
  // The path serves dlopen under any name. Preloading also beats a program's RPATH.
  prepend("LD_LIBRARY_PATH", folder);
  prepend("LD_PRELOAD", has_space ? cat("/proc/", getpid(), "/fd/", descriptor) : library);
  // GCC's AddressSanitizer would refuse to start behind another preloaded library.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  return {};
}

// Numbers count within the devices that are visible already.
void show_only_card(std::string_view id) {
  const std::size_t number = parse_number<std::size_t>(id.substr(id.find(':') + 1)).value_or(0);
  const std::string visible = environment("HIP_VISIBLE_DEVICES");
  const auto list = split(visible, ',');
  const std::string chosen =
      !visible.empty() && number < list.size() ? cat(list[number]) : cat(number);
  setenv("HIP_VISIBLE_DEVICES", chosen.c_str(), /*overwrite=*/1);
}

class Run final : public Command {
 public:
  Description describe() override {
    return {
        "run",
        "Run an unmodified HIP program on a device: wavekiln run [OPTIONS] -- PROGRAM [ARGS...]",
        {{"--device", "ID", &device_,
          "emu:gfx906, hip:0, ... (default: a card that fits the code, else the emulator)"}},
        R"(Examples:
  wavekiln run --device emu:gfx906 -- ./host_program saxpy.hsaco
  wavekiln run --device emu:gfx906:xnack+ -- python3 launch.py

The exit status is the program's.)",
        &command_line_};
  }

  Result<> run() override {
    if (command_line_.empty())
      return usage_error("there is no program to run", "add -- PROGRAM [ARGS...]");
    if (device_.empty()) {
      device_ = TRY(choose_device(targets_of(command_line_)));
      report(cat(
          "wavekiln: running on ",
          device_ == "emu" ? "the emulator, for the target of the first code loaded" : device_));
    }
    // Opening it here makes a wrong name this command's error and not the program's.
    const std::string id = TRY(open_device(device_)).info().id;
    if (id.starts_with("emu:")) {
      TRY(use_drop_in_library(device_));
    } else {
      show_only_card(id);
    }

    std::vector<char*> arguments(command_line_.size() + 1);
    std::ranges::transform(command_line_, arguments.begin(),
                           [](std::string& word) { return word.data(); });
    execvp(arguments.front(), arguments.data());
    return Diagnostic{Status::unreadable_input, "cannot-run",
                      cat("cannot run ", quote(command_line_.front()), ": ", errno_text()),
                      "give the path of an executable, as in ./program"};
  }

 private:
  std::string device_;
  std::vector<std::string> command_line_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace wavekiln::cli
