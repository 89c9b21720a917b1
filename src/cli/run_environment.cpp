#include "cli/run_environment.h"

#include <algorithm>
#include <cstdlib>

#include "cli/command.h"
#include "cli/driver_files.h"
#include "runtime/backends/registry.h"
#include "support/file.h"
#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

constexpr const char* devices_variable = "WAVEKILN_DEVICE";
constexpr const char* hip_variable = "WAVEKILN_HIP";
constexpr std::string_view redirector = "redirect.so";

void prepend(const char* variable, const std::string& item, char separator = ':') {
  const std::string old = environment(variable);
  if (std::ranges::count(split(old, separator), item) != 0) return;
  setenv(variable, (old.empty() ? item : cat(item, separator, old)).c_str(), /*overwrite=*/1);
}

void leave_out(const char* variable, const std::string& item) {
  const std::string old = environment(variable);
  const auto items = split(old, ':');
  Words kept(items.begin(), items.end());
  if (std::erase(kept, item) != 0) setenv(variable, join(kept, ":").c_str(), /*overwrite=*/1);
}

Result<> use_drop_in_library(const Words& ids) {
  TRY(add_auditor(redirector));
  setenv(devices_variable, join(ids, ",").c_str(), /*overwrite=*/1);
  setenv("WAVEKILN_DRIVER_FILES", driver_files().c_str(), /*overwrite=*/1);
  // Some programs search this themselves, for a file to open.
  const std::string own_hip = installed_path("lib/wavekiln");
  environment(hip_variable) == "vendor" ? leave_out("LD_LIBRARY_PATH", own_hip)
                                        : prepend("LD_LIBRARY_PATH", own_hip);
  return {};
}

// Numbers count within the devices that are visible already. HIP goes by CUDA's variable if its own
// is empty.
void show_only_cards(const Words& ids) {
  std::string visible = environment("HIP_VISIBLE_DEVICES");
  if (visible.empty()) visible = environment("CUDA_VISIBLE_DEVICES");
  const auto list = split(visible, ',');
  Words chosen;
  for (const std::string& id : ids) {
    const std::size_t number = parse_number<std::size_t>(id.substr(id.find(':') + 1)).value_or(0);
    chosen.push_back(!visible.empty() && number < list.size() ? cat(list[number]) : cat(number));
  }
  setenv("HIP_VISIBLE_DEVICES", join(chosen, ",").c_str(), /*overwrite=*/1);
}

}  // namespace

Words inherited_devices() {
  if (environment("LD_AUDIT").find(cat("/wavekiln/", redirector)) == std::string::npos) return {};
  const std::string list = environment(devices_variable);
  const auto ids = split(list, ',');
  return list.empty() ? Words() : Words(ids.begin(), ids.end());
}

Result<> give_devices(const Words& ids) {
  // Finding them here makes a wrong name this command's error and not the program's.
  Words cards;
  for (const std::string& id : ids) {
    std::string opened = TRY(describe_device(id)).id;
    if (!opened.starts_with("emu:")) cards.push_back(std::move(opened));
  }
  if (cards.empty()) return use_drop_in_library(ids);

  const auto is_amd = [](const std::string& id) { return id.starts_with("hip:"); };
  if (std::cmp_equal(std::ranges::count_if(cards, is_amd), ids.size())) {
    if (!inherited_devices().empty()) {
      return usage_error("another `wavekiln run` has hidden the AMD cards behind its emulator",
                         "leave out --device, or start this command by itself");
    }
    show_only_cards(cards);
    setenv(devices_variable, "hip:0", /*overwrite=*/1);
  } else if (ids.size() == 1) {
    // Only programs that use our MLIR library can be run there.
    setenv(devices_variable, cards.front().c_str(), /*overwrite=*/1);
  } else {
    return usage_error("one program cannot have these devices together",
                       "name emulators, or AMD cards, or one NVIDIA card");
  }
  return {};
}

Result<> choose_hip(const std::string& whose) {
  if (whose != "own" && whose != "vendor")
    return usage_error(cat("--hip is ", quote(whose)), "write own or vendor");
  setenv(hip_variable, whose.c_str(), /*overwrite=*/1);
  return {};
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
  // And the clean-up that valgrind asks of glibc frees what the loader never got from malloc.
  prepend("VALGRIND_OPTS", "--run-libc-freeres=no", ' ');
  return {};
}

}  // namespace wavekiln::cli
