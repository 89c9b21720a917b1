// The way from one compute unit to memory: its address unit, its L1, and its shares of the L2 and
// of what lies beyond. The other compute units are taken to do as this one does.
#pragma once

#include <memory>

#include "observe/timing/grid_plan.h"
#include "observe/timing/path.h"
#include "observe/timing/usage.h"

namespace wavekiln::timing {

// It serves one request at a time, in order.
struct Server {
  double free_at = 0;
  double busy = 0;

  // Gives the time at which the request is done.
  double serve(double now, double cycles) {
    busy += cycles;
    return free_at = (now > free_at ? now : free_at) + cycles;
  }
};

// The nearest level that holds a launch's data when it starts.
enum class Home : std::uint8_t { l2, l3, memory };

class MemorySystem {
 public:
  MemorySystem(const CardTiming& card, const GridPlan& plan, const Sample& sample, Home home);
  ~MemorySystem();

  struct Request {
    isa::Touch touch;
    const Access& access;
    const std::uint64_t* lines;
    std::uint64_t offset;  // Added to each line, so that a workgroup can stand for another.
    // In a launch's first workgroups, the compute units that share a line all wait for it.
    bool is_in_step;
  };
  struct Reply {
    double accepted;  // By the address unit.
    Stall delay;      // What kept it from being accepted at once.
    double done;
  };

  Reply access(const Request& request, double now);
  double load_scalar(const Request& request, double now);

  void add_usage(Busy& busy) const;
  [[nodiscard]] double bytes_beyond_l2() const { return bytes_beyond_l2_; }

 private:
  struct Line;
  struct Lines;

  double load(Line& line, double share, bool is_in_step, double now);
  double fetch(Line& line, double share, bool is_in_step, double now);
  double store(Line& line, double share, double bytes, double now);
  double update(Line& line, double share, double bytes, double now);
  // Says whether it was there already.
  bool put_in_l2(Line& line, double share);
  double go_beyond_l2(double bytes, double cost, double now);
  [[nodiscard]] double share_of(std::uint64_t line) const;

  const CardTiming& card_;
  const Sample& sample_;
  Home home_;
  double halves_;
  double active_units_;
  double units_per_die_;
  double l2_bytes_;
  double l2_cycles_per_byte_;
  double far_latency_;
  double far_cycles_per_byte_;
  bool returns_in_order_;

  Server address_unit_, l2_link_, far_link_;
  std::unique_ptr<Lines> lines_;
  // A miss needs a line of L1 to land in. This has the time at which each gets its data.
  std::vector<double> arrivals_;
  std::uint64_t l1_fills_ = 0;
  double l2_filled_bytes_ = 0;
  double l1_full_until_ = 0;
  double last_return_ = 0;
  double bytes_beyond_l2_ = 0;
};

}  // namespace wavekiln::timing
