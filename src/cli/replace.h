// `run --replace`: patches in memory, for the hook in api/swap to hand to HIP.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "api/swap/swaps.h"
#include "edit/patch/patch.h"

namespace wavekiln::cli {

class Replacing {
 public:
  // Each edit is for the first of the files that it fits, or else for the file that it was listed
  // from.
  static Result<Replacing> prepare(std::span<const std::string> edits,
                                   std::vector<DeviceFile> files, const PatchOptions& options);

  // Fails if these devices would run only the old code of some image.
  [[nodiscard]] Result<> check_takes_effect(std::span<const std::string> devices) const;
  // The id of an emulator that takes the first edit.
  [[nodiscard]] std::optional<std::string> emulator() const;

  // Returns in a child. The parent fails if the program ends without having loaded the new code.
  [[nodiscard]] Result<> go_on_swapping() const;

 private:
  struct Edited {
    std::string image;
    Patched::Targets targets;
  };

  SwapTable table_;
  std::vector<Edited> edited_;
};

}  // namespace wavekiln::cli
