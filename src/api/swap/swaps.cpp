#include "api/swap/swaps.h"

#include <unistd.h>

#include <cstdlib>

#include "api/swap/table.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {

Result<SwapTable> SwapTable::publish(std::span<const Swap> swaps) {
  SwapTable published;
  Patchwork table;
  table.pad_to(sizeof(swap::Header) + swaps.size() * sizeof(swap::Row));
  table.overwrite(0, swap::Header{swaps.size()});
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
    published.names_.push_back(each.name);
  }

  published.file_ = TRY(file_in_memory(as_text(table.joined())));
  // Through this process, so that children find it even if they were given no descriptors.
  setenv(swap::variable, cat("/proc/", getpid(), "/fd/", published.file_.get()).c_str(),
         /*overwrite=*/1);
  return published;
}

std::vector<std::string> SwapTable::unused() const {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < names_.size(); ++index) {
    swap::Row row;
    const auto at = static_cast<off_t>(sizeof(swap::Header) + index * sizeof row);
    if (pread(file_.get(), &row, sizeof row, at) != sizeof row || row.was_used == 0)
      names.push_back(names_[index]);
  }
  return names;
}

}  // namespace wavekiln
