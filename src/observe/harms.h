// Some faults leave no trace on the emulator, such as a missing wait state. The static rules find
// where they could arise, and a run tells whether a wave really goes that way.
#pragma once

#include <map>
#include <vector>

#include "formats/object/code_object.h"
#include "observe/site.h"

namespace wavekiln::observe {

// What a card gets wrong at one instruction.
struct Harm {
  Rule rule;
  std::string what;
  std::string fix;
  // For a hazard: the instruction that opens it, and the most wait states with which it was found.
  std::optional<u32> cause;
  u32 wait_states = 0;
};

struct Harms {
  Harms(const CodeObject& object, const KernelMetadata& kernel);

  std::multimap<u32, Harm> by_address;
  bool has_hazards = false;
};

// A wave's last instructions. It is kept only in a kernel that has hazards.
class RecentSites {
 public:
  void start() { count_ = 0; }
  void add(const Site& site) { sites_[count_++ % sites_.size()] = &site; }
  // The one at that address, if at most so many wait states have followed it.
  [[nodiscard]] const Site* within(u32 address, u32 wait_states) const;

 private:
  std::array<const Site*, 32> sites_;
  u64 count_ = 0;
};

void report_harm(const Wave& wave, const Site& site, const Harm& harm);

}  // namespace wavekiln::observe
