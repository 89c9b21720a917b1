// Checks each load, store and atomic against the exact bounds of its memory, and carries
// definedness between registers and the shadows of device memory, LDS and scratch.
#pragma once

#include <vector>

#include "observe/allocations.h"
#include "observe/definedness.h"
#include "observe/footprint.h"
#include "observe/site.h"

namespace wavekiln::observe {

class AccessCheck {
 public:
  AccessCheck(Allocations& allocations, const Launch& launch, KernelSites& sites);
  AccessCheck(const AccessCheck&) = delete;
  AccessCheck& operator=(const AccessCheck&) = delete;
  ~AccessCheck();

  void start();
  // `moved` is the row from which data will be loaded or stored. Says whether the access is to LDS.
  bool check(Wave& wave, const Site& site, const Step& locator, Row moved);

 private:
  // One memory, as far as the checks go.
  struct Span {
    enum class Kind : u8 { unchecked, arguments, device, lds, scratch };

    Kind kind = Kind::unchecked;
    u64 base = 0;
    u64 size = 0;
    u64 written_prefix = 0;
    u8* shadow = nullptr;

    [[nodiscard]] bool holds(u64 address, u64 bytes) const {
      return fits(address - base, bytes, size);
    }
  };

  class Inspection;

  Span span_at(const Wave& wave, const Step& locator, u64 address);

  Allocations& allocations_;
  const Launch& launch_;
  KernelSites& sites_;
  std::array<Allocations::Pointer, remembered_region_count> recent_;
  std::vector<u8> lds_;
  std::vector<u8> scratch_;
  Origin last_stored_{};  // Of the garbage that last went into LDS or scratch.
};

}  // namespace wavekiln::observe
