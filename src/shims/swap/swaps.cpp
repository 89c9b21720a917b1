#include "shims/swap/swaps.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "shims/swap/table.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {

Result<> publish_swaps(std::span<const Swap> swaps) {
  Patchwork table;
  table.pad_to(sizeof(swap::Header) + swaps.size() * sizeof(swap::Row));
  table.overwrite(0, swap::Header{static_cast<std::uint64_t>(getpid()), swaps.size()});
  const auto add = [&](const Patchwork& bytes) {
    table.pad_to(align_up(table.size(), swap::image_alignment));
    const swap::Range range{table.size(), bytes.size()};
    table.add(bytes);
    return range;
  };
  for (const Swap& each : swaps) {
    const swap::Row row{add(Patchwork(each.old_image)), add(each.new_image),
                        add(Patchwork(as_bytes(each.name)))};
    table.overwrite(sizeof(swap::Header) + (&each - swaps.data()) * sizeof row, row);
  }

  const Descriptor file = TRY(file_in_memory(as_text(table.joined())));
  // The copy stays open in the program. Shell scripts use the low numbers as they please.
  const int kept = fcntl(file.get(), F_DUPFD, 100);
  if (kept < 0) {
    return Diagnostic{Status::system_error, "system-error",
                      cat("cannot hand the new code to the program: ", errno_text()),
                      "raise the limit on open files"};
  }
  // Through this process, so that children find it even if they were given no descriptors.
  setenv(swap::variable, cat("/proc/", getpid(), "/fd/", kept).c_str(), /*overwrite=*/1);
  return {};
}

}  // namespace wavekiln
