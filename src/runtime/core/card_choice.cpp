#include "runtime/core/card_choice.h"

#include "support/text.h"
#include "support/try.h"

namespace wavekiln {

Result<std::pair<int, DeviceInfo>> choose_card(std::string_view backend, std::string_view number,
                                               Result<std::vector<DeviceInfo>> (*list)()) {
  const auto ordinal = number.empty() ? std::optional(0U) : parse_number<unsigned>(number);
  if (!ordinal) {
    return Diagnostic{Status::invalid_argument, "unknown-device",
                      cat(quote(number), " is not a device number"),
                      cat("write ", backend, ":0, ", backend, ":1 and so on")};
  }
  const std::vector<DeviceInfo> devices = TRY(list());
  if (*ordinal < devices.size()) return std::pair(static_cast<int>(*ordinal), devices[*ordinal]);
  return Diagnostic{Status::no_device, "no-device",
                    cat("no device ", backend, ':', *ordinal, ": the runtime has ",
                        count_of(devices.size(), "device")),
                    "choose one that `wavekiln devices` lists"};
}

}  // namespace wavekiln
