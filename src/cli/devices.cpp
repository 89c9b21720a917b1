#include "cli/command.h"
#include "support/text.h"
#include "wavekiln/runtime.h"

namespace wavekiln::cli {
namespace {

class Devices final : public Command {
 public:
  Description describe() override {
    return {"devices",
            "List what can run code here, and why a backend has nothing",
            {},
            "Example:\n  wavekiln devices"};
  }

  Result<> run() override {
    for (const auto& [backend, devices] : list_devices()) {
      if (devices) {
        for (const DeviceInfo& device : devices.value()) {
          print(cat(padded(device.id, 12), padded(device.target, 24), device.name, ", ",
                    device.memory_bytes >> 20, " MiB"));
        }
        continue;
      }
      const Diagnostic& why = devices.error();
      print(padded(backend, 12) + why.message);
      for (const std::string_view line : split(trim(why.detail), '\n'))
        print(cat(padded("", 14), line));
      print(cat(padded("", 14), "fix: ", why.fix));
    }
    return {};
  }
};

}  // namespace

std::unique_ptr<Command> devices_command() { return std::make_unique<Devices>(); }

}  // namespace wavekiln::cli
