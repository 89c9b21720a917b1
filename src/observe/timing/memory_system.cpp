#include "observe/timing/memory_system.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>

namespace wavekiln::timing {
namespace {

// Between two atomics on one line. MGPUSim's sweep of an MI300X gives 9.5 ns.
constexpr double atomic_cycles = 20;
// The most that L2 gives to one L1, when it has no others to serve.
constexpr double link_bytes_per_cycle = 64;
// These two were fitted. Other compute units' requests make latency grow by this part at full load.
constexpr double queueing = 0.4;
// Beyond L2, writing a line takes as long as reading this many.
constexpr double write_cost = 1.5;
constexpr double long_ago = -1e300;

}  // namespace

// A line stays in a cache until that has been filled once over since the line's last use. That is
// close to a fully associative cache which drops the least recently used.
struct MemorySystem::Line {
  double l1_use = long_ago;  // In fills.
  double l2_use = long_ago;  // In bytes filled.
  double arrival = 0;
  bool is_written = false;
};

struct MemorySystem::Lines : llvm::DenseMap<std::uint64_t, Line> {};

MemorySystem::MemorySystem(const CardTiming& card, const GridPlan& plan, const Sample& sample,
                           Home home)
    : card_(card),
      sample_(sample),
      home_(home),
      halves_(card.halves()),
      active_units_(plan.active_units),
      units_per_die_(std::max(plan.active_units / card.card().dies, 1.0)),
      l2_bytes_(card.card().cache_kib[1] * 1024.0),
      l2_cycles_per_byte_(
          std::max(1 / (link_bytes_per_cycle * halves_),
                   active_units_ / card.compute_units() / card.bandwidth.l2_bytes_per_cycle)),
      returns_in_order_(card.processor().family != Family::rdna4),
      lines_(std::make_unique<Lines>()),
      arrivals_(card.halves() * card.card().cache_kib[0] * 1024 / card.line_bytes) {
  const bool has_l3 = home != Home::memory && card.latency.l3 != 0;
  const double terabytes = has_l3 ? card.bandwidth.l3_terabytes : card.bandwidth.memory_terabytes;
  far_latency_ = has_l3 ? card.latency.l3 : card.latency.memory;
  far_cycles_per_byte_ = active_units_ * card.card().clock_mhz / (terabytes * 1e6);
}

MemorySystem::~MemorySystem() = default;

double MemorySystem::share_of(std::uint64_t line) const {
  const Buffer* buffer = sample_.buffer_of(line);
  return buffer != nullptr ? buffer->share : 1;
}

bool MemorySystem::put_in_l2(Line& line, double share) {
  const bool was_there = l2_filled_bytes_ - line.l2_use < l2_bytes_;
  if (!was_there) l2_filled_bytes_ += card_.line_bytes * share * units_per_die_;
  line.l2_use = l2_filled_bytes_;
  return was_there;
}

double MemorySystem::go_beyond_l2(double bytes, double cost, double now) {
  bytes_beyond_l2_ += bytes;
  return far_link_.serve(now, bytes * cost * far_cycles_per_byte_);
}

double MemorySystem::fetch(Line& line, double share, bool is_in_step, double now) {
  const double sent = l2_link_.serve(now, card_.line_bytes * l2_cycles_per_byte_);
  const double near = card_.latency.l2;
  if (put_in_l2(line, share) || home_ == Home::l2) return std::max(sent + near, line.arrival);
  const double load = std::min(far_link_.busy / (now + far_latency_), 1.0);
  const double far = far_latency_ * (1 + queueing * load);
  const double latency = near + (far - near) * (is_in_step ? 1 : share);
  return std::max(sent, go_beyond_l2(card_.line_bytes * share, 1, now)) + latency;
}

double MemorySystem::load(Line& line, double share, bool is_in_step, double now) {
  const auto fills = static_cast<double>(l1_fills_);
  if (fills - std::exchange(line.l1_use, fills) < static_cast<double>(arrivals_.size()))
    return std::max(now + card_.latency.l1, line.arrival);
  double& room = arrivals_[l1_fills_++ % arrivals_.size()];
  if (room > address_unit_.free_at) l1_full_until_ = address_unit_.free_at = room;
  return room = line.arrival = fetch(line, share, is_in_step, std::max(now, room));
}

// L1 writes through. L2 writes a line back once, however many stores have filled it.
double MemorySystem::store(Line& line, double share, double bytes, double now) {
  double done = l2_link_.serve(now, bytes * l2_cycles_per_byte_);
  const bool was_there = put_in_l2(line, share);
  if (!std::exchange(line.is_written, true) || !was_there)
    done = std::max(done, go_beyond_l2(card_.line_bytes * share, write_cost, now));
  return done + card_.latency.l2;
}

// A line that all of this die's compute units update is taken to be updated by the other dies' too.
double MemorySystem::update(Line& line, double share, double bytes, double now) {
  const double rivals = share * units_per_die_ < 1.5 && share < 1 ? active_units_ : 1 / share;
  line.l1_use = long_ago;
  line.arrival = std::max(line.arrival, now) + atomic_cycles * rivals;
  return std::max(store(line, share, bytes, now), line.arrival) + far_latency_ - card_.latency.l2;
}

MemorySystem::Reply MemorySystem::access(const Request& request, double now) {
  const Access& access = request.access;
  const double accepted = std::max(now, address_unit_.free_at);
  const Stall delay = l1_full_until_ > now ? Stall::load : Stall::address_unit;
  const double sent = address_unit_.serve(now, std::max<double>(access.cycles, 4) / halves_);
  double done = sent + card_.latency.l1;
  const double share = access.lines > 0 ? share_of(request.lines[0]) : 1;
  // Less than half a segment cannot be sent.
  const double bytes = std::clamp<double>(access.bytes / std::max<double>(access.lines, 1),
                                          segment_bytes / 2.0, card_.line_bytes);
  for (const std::uint64_t address : std::span(request.lines, access.lines)) {
    Line& line = (*lines_)[address + request.offset];
    if (request.touch == isa::Touch::load) {
      done = std::max(done, load(line, share, request.is_in_step, accepted));
    } else {
      const bool is_store = request.touch == isa::Touch::store;
      done = std::max(done, is_store ? store(line, share, bytes, accepted)
                                     : update(line, share, bytes, accepted));
    }
  }
  // A hit waits behind the misses before it, even those of other waves.
  if (returns_in_order_ && request.touch == isa::Touch::load)
    done = last_return_ = std::max(done, last_return_);
  return {accepted, delay, done};
}

// The scalar cache has lines of its own, which are told apart by an odd address. It is taken to
// keep them as long as L2 does.
double MemorySystem::load_scalar(const Request& request, double now) {
  double done = now + card_.latency.scalar_cache;
  for (const std::uint64_t address : std::span(request.lines, request.access.lines)) {
    Line& line = (*lines_)[address + 1];
    if (l2_filled_bytes_ - line.l2_use >= l2_bytes_) {
      // The host has just written the arguments.
      const bool is_near = (home_ == Home::l2 && address >= arguments_end) || !request.is_in_step;
      line.arrival = now + (is_near ? card_.latency.l2 : far_latency_);
    }
    put_in_l2(line, share_of(address));
    done = std::max(done, line.arrival);
  }
  return done;
}

void MemorySystem::add_usage(Busy& busy) const {
  busy[Unit::address] += address_unit_.busy;
  busy[Unit::l2] += l2_link_.busy;
  busy[Unit::memory] += far_link_.busy;
}

}  // namespace wavekiln::timing
