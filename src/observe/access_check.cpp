#include "observe/access_check.h"

#include "observe/group.h"
#include "observe/narrow_atomics.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

// Scalar loads are the longest.
constexpr unsigned most_dwords = 16;

[[WAVEKILN_FOR_EACH_HOST]] bool is_all_written(const Footprint& footprint, u64 base,
                                               const u8* shadow) {
  u64 missing = 0;
  footprint.for_each_run(base, 0, [&](u64 first, auto count) {
    if constexpr (std::is_integral_v<decltype(count)>) {
      u8 in_run = 0;
      for (unsigned byte = 0; byte < count; ++byte) in_run |= shadow[first + byte] ^ written;
      missing |= in_run;
    } else {
      constexpr unsigned step = std::min<unsigned>(decltype(count)::value, sizeof(u64));
      for (unsigned byte = 0; byte < count; byte += step) {
        u64 word = 0;
        std::memcpy(&word, shadow + first + byte, step);
        missing |= word ^ (0x0101'0101'0101'0101 >> (64 - 8 * step));
      }
    }
  });
  return missing == 0;
}

void mark_written(const Footprint& footprint, u64 base, u8* shadow) {
  footprint.for_each_run(
      base, 0, [&](u64 first, auto count) { std::memset(shadow + first, written, count); });
}

// The first of the registers that the step loads or stores, if their definedness can be followed.
std::optional<unsigned> data_registers(const Site& site, const Step& locator, Row row) {
  if (site.instruction.has(isa::loads_to_lds)) return first_carried;
  if (site.is_atomic() || !site.data) return std::nullopt;
  // A node of ray tracing has padding.
  if (site.info.space == isa::Space::image && !locator.is_store)
    return site.info.unit != isa::Unit::ray_tracer ? std::optional(site.data->first) : std::nullopt;
  if (site.is_per_lane() && row >= row::first_vgpr) return reg::first_vgpr + row - row::first_vgpr;
  const bool is_whole =
      site.data->count == divide_up(locator.bytes, 4) && !site.info.has(isa::Flag::transposes);
  return is_whole ? std::optional<unsigned>(site.data->first) : std::nullopt;
}

}  // namespace

// The look at an access that is not plainly in order, a lane's dword at a time.
class AccessCheck::Inspection {
 public:
  Inspection(AccessCheck& memory, Wave& wave, const Site& site, const Step& locator,
             const Footprint& footprint, std::optional<unsigned> data)
      : memory_(memory),
        wave_(wave),
        site_(site),
        locator_(locator),
        footprint_(footprint),
        data_(data) {}

  void run() {
    if (locator_.is_store && !site_.is_atomic() && data_) find_stored_garbage(*data_);
    footprint_.for_each_piece([&](Piece piece) {
      // Only LDS has lanes out of range that no buffer's resource asked for.
      const Span span = memory_.span_at(wave_, locator_,
                                        piece.is_in_range ? piece.address : wave_.memory.lds.base);
      if (span.kind == Span::Kind::unchecked) return;
      piece.size = meant_size(span, piece);
      if (!piece.is_in_range || !span.holds(piece.address, piece.size)) return outside(span, piece);
      if (piece.address + piece.size <= span.base + span.written_prefix && !locator_.is_store)
        return;
      if (!locator_.is_store || site_.info.touch > Touch::exchange) load(span, piece);
      if (locator_.is_store) store(span, piece);
    });
    if (locator_.is_store || !data_) return;
    if (site_.info.space == isa::Space::image && site_.data)
      return spread_texel_garbage(*site_.data);
    if (is_served_at_once_) wave_.observed->loads.take_as_arrived(site_);
    for (unsigned dword = 0; dword < footprint_.dwords(); ++dword) {
      const u64 mask = site_.is_per_lane() || garbage_[dword] == 0 ? garbage_[dword] : UINT32_MAX;
      wave_.observed->registers.write(*data_ + dword, mask, mask, origin_);
    }
  }

 private:
  [[nodiscard]] unsigned meant_size(const Span& span, const Piece& piece) const {
    const u64 room = span.base + span.size - piece.address;
    const bool is_narrow = span.kind == Span::Kind::device && locator_.bytes == 4 && room > 0 &&
                           room < piece.size &&
                           is_of_narrow_atomic(wave_, memory_.launch_, site_, piece, room);
    return is_narrow ? room : piece.size;
  }

  // Any texel of a sample may reach any of its results.
  void spread_texel_garbage(const Registers& data) {
    LaneMask in_all = all_lanes;
    for (unsigned dword = 0; dword < footprint_.dwords(); ++dword) in_all &= garbage_[dword];
    Definedness& registers = wave_.observed->registers;
    for (unsigned number = data.first; in_all != 0 && number < data.end(); ++number) {
      const u64 mask = in_all | (registers.undefined(number) & footprint_.lanes);
      registers.write(number, mask, mask, origin_);
    }
  }

  // A store that is partly garbage, which nothing has computed with, is a struct with padding.
  void find_stored_garbage(unsigned data) {
    LaneMask in_all = all_lanes;
    for (unsigned dword = 0; dword < footprint_.dwords(); ++dword) {
      const u64 mask = wave_.observed->registers.undefined(data + dword);
      garbage_[dword] = (site_.is_per_lane() || mask == 0 ? mask : 1) & footprint_.lanes;
      in_all &= garbage_[dword];
      if (garbage_[dword] == 0 || origin_.was_computed_with) continue;
      origin_ = origin_of(wave_, site_, data + dword, first_lane(garbage_[dword]));
      if (origin_.was_computed_with) misstored_ = garbage_[dword];
    }
    misstored_ |= in_all;
  }

  [[nodiscard]] unsigned lane_of(const Piece& piece) const {
    return site_.is_per_lane() ? piece.lane : first_lane(wave_.exec());
  }

  void take_garbage(const Piece& piece, Origin::Kind kind, u64 where) {
    garbage_[piece.dword] |= LaneMask{1} << piece.lane;
    if (origin_.site != nullptr) return;
    origin_ = {&site_,       where,
               kind,         static_cast<u8>(piece.size),
               wave_.number, static_cast<u8>(lane_of(piece)),
               false};
  }

  [[nodiscard]] bool is_far_on_purpose(u32 lds_offset) const {
    return memory_.sites_.names_no_lds && lds_offset - locator_.offset == KernelSites::no_lds;
  }

  // Kernels read beyond their LDS on purpose, and compilers widen scalar loads, so those are
  // findings only if the value is used.
  void outside(const Span& span, const Piece& piece) {
    const bool is_lds = span.kind == Span::Kind::lds;
    const u64 start = footprint_.piece(piece.lane, 0).address;
    if (is_lds && is_far_on_purpose(start - span.base)) {
      is_served_at_once_ = true;
      return;
    }
    if (!locator_.is_store && is_lds)
      return take_garbage(piece, Origin::Kind::beyond_lds, piece.address - span.base);
    if (!locator_.is_store && span.kind == Span::Kind::arguments)
      return take_garbage(piece, Origin::Kind::beyond_arguments, piece.address - span.base);
    if (!locator_.is_store && !site_.is_per_lane() && span.holds(start, 4))
      return take_garbage(piece, Origin::Kind::beyond_memory, piece.address);
    if (std::exchange(has_reported_, true)) return;

    const Group& group = *wave_.observed->group;
    group.report(Rule::out_of_bounds, {&site_, wave_.number, lane_of(piece)}, [&] {
      const std::string did =
          cat(locator_.is_store ? "wrote " : "read ", count_of(locator_.bytes, "byte"));
      if (is_lds) return beyond_lds(group.launch, did, start - span.base);
      return Problem{cat(did, span.holds(start, 1) ? " partly" : "", " outside an allocation"),
                     "check the index, and the size of the buffer", start};
    });
  }

  static std::span<u8> shadow_of(const Span& span, u64 address, unsigned size) {
    if (span.shadow == nullptr || !span.holds(address, size)) return {};
    return {span.shadow + (address - span.base), size};
  }

  static bool has_written_byte(const Span& span, u64 address, unsigned size) {
    return std::ranges::count(shadow_of(span, address, size), written) != 0;
  }

  void load(const Span& span, const Piece& piece) {
    if (piece.address < span.base + span.written_prefix) return;
    const u8* shadow = span.shadow + (piece.address - span.base);
    if (has_written_byte(span, piece.address, piece.size) ||
        has_written_byte(span, piece.rest_address, piece.rest_size)) {
      return;
    }
    if (*shadow == written_with_garbage && origin_.site == nullptr) origin_ = memory_.last_stored_;

    const u64 offset = piece.address - span.base;
    if (span.kind == Span::Kind::scratch) {
      take_garbage(piece, Origin::Kind::in_scratch,
                   offset / 4 / wave_.lane_count() * 4 + offset % 4);
    } else if (span.kind == Span::Kind::lds) {
      take_garbage(piece, Origin::Kind::in_lds, offset);
    } else {
      take_garbage(piece, Origin::Kind::in_memory, piece.address);
    }
    if (site_.is_atomic() && !std::exchange(has_reported_, true))
      report_use(wave_, site_, lane_of(piece), origin_, "updated");
  }

  void store(const Span& span, const Piece& piece) {
    u8 state = written;
    if (!site_.is_atomic() && has_lane(garbage_[piece.dword], piece.lane)) {
      if (span.kind != Span::Kind::device) {
        state = written_with_garbage;
        memory_.last_stored_ = origin_;
      } else if (!has_lane(misstored_, piece.lane)) {
        return;
      } else if (!std::exchange(has_reported_, true)) {
        report_use(wave_, site_, lane_of(piece), origin_, "stored to device memory");
      }
    }
    std::ranges::fill(shadow_of(span, piece.address, piece.size), state);
    std::ranges::fill(shadow_of(span, piece.rest_address, piece.rest_size), state);
  }

  AccessCheck& memory_;
  Wave& wave_;
  const Site& site_;
  const Step& locator_;
  const Footprint& footprint_;
  std::optional<unsigned> data_;
  std::array<LaneMask, most_dwords> garbage_{};
  LaneMask misstored_ = 0;
  Origin origin_{};
  bool has_reported_ = false;
  bool is_served_at_once_ = false;  // It only loads zeros, which Tensile need not wait for.
};

AccessCheck::AccessCheck(Allocations& allocations, const Launch& launch, KernelSites& sites)
    : allocations_(allocations), launch_(launch), sites_(sites) {}

AccessCheck::~AccessCheck() {
  for (const Allocations::Pointer& allocation : recent_) {
    if (allocation) extend_written_prefix(*allocation);
  }
}

void AccessCheck::start() {
  lds_.assign(launch_.lds_used(), never_written);
  scratch_.assign(launch_.scratch_bytes_per_wave() * launch_.waves_per_group(), never_written);
}

[[gnu::always_inline]] inline AccessCheck::Span AccessCheck::span_at(const Wave& wave,
                                                                     const Step& locator,
                                                                     u64 address) {
  const WaveMemory& own = wave.memory;
  if (address - own.lds.base <= own.lds.size)
    return {Span::Kind::lds, own.lds.base, lds_.size(), 0, lds_.data()};
  if (own.arguments.holds(address, 1)) {
    const u64 declared = align_up(launch_.kernel().metadata.kernarg_bytes, 4);
    return {Span::Kind::arguments, own.arguments.base, declared, declared};
  }
  if (own.queue.holds(address, 1)) return {.base = own.queue.base, .size = own.queue.size};
  if (own.scratch.holds(address, 1)) {
    return {Span::Kind::scratch, own.scratch.base, own.scratch.size, 0,
            &scratch_[wave.number * own.scratch.size]};
  }
  Allocations::Pointer& recent = recent_[locator.region_hint];
  if (!recent || !recent->holds(address, 1)) {
    // The guard has just left the region here, which spares constants the search.
    const Region& region = wave.memory.remembered_regions[locator.region_hint];
    const bool is_region_known = region.holds(address, 1);
    Allocations::Pointer found =
        is_region_known && !region.is_writable ? nullptr : allocations_.around(address);
    if (!found) return is_region_known ? Span{.base = region.base, .size = region.size} : Span();
    recent = std::move(found);
  }
  return {Span::Kind::device, recent->base, recent->size,
          recent->written_prefix.load(std::memory_order_relaxed), recent->shadow_at(recent->base)};
}

bool AccessCheck::check(Wave& wave, const Site& site, const Step& locator, Row moved) {
  Footprint footprint(wave, locator.bytes, !site.is_per_lane());
  const bool is_copy = site.instruction.has(isa::loads_to_lds);
  Definedness& registers = wave.observed->registers;
  // Lanes that load nothing carry zeros.
  for (unsigned number = first_carried; is_copy && !locator.is_store && number < tracked_registers;
       ++number)
    registers.tainted.remove(number);
  if (footprint.lanes == 0) return false;
  footprint.is_range_checked = !site.is_flat() && site.info.category != Category::lds &&
                               (!is_copy || locator.is_store != (site.info.touch == Touch::load));

  const auto data = data_registers(site, locator, moved);
  u64 garbage = 0;
  for (unsigned dword = 0; data && locator.is_store && dword < footprint.dwords(); ++dword)
    garbage |= registers.undefined(*data + dword) & (site.is_per_lane() ? footprint.lanes : ~0ULL);

  const Extent extent = footprint.has_runs() ? footprint.extent() : Extent();
  const Span span = footprint.has_runs() ? span_at(wave, locator, extent.first) : Span();
  const bool is_inside =
      footprint.has_runs() && span.holds(extent.first, extent.end - extent.first);
  const bool is_known = span.kind == Span::Kind::unchecked ||
                        (garbage == 0 && extent.end <= span.base + span.written_prefix);
  if (is_inside && !is_known && garbage == 0 && locator.is_store && !site.is_atomic()) {
    mark_written(footprint, span.base, span.shadow);
  } else if (!is_inside ||
             (!is_known && (garbage != 0 || !is_all_written(footprint, span.base, span.shadow)))) {
    Inspection(*this, wave, site, locator, footprint, data).run();
  }

  const bool is_lds =
      is_inside
          ? span.kind == Span::Kind::lds
          : !footprint.is_range_checked &&
                (!site.is_flat() ||
                 wave.memory.lds.holds(footprint.piece(first_lane(footprint.lanes), 0).address, 1));
  if (site.is_per_lane() && span.kind != Span::Kind::scratch &&
      site.info.space != isa::Space::scratch)
    wave.observed->group->barriers.access(wave, site);
  if (is_lds && !lds_.empty()) {
    const bool has_rows = locator.is_store && !site.is_atomic();
    wave.observed->group->races.access(wave, site, footprint, is_inside ? &extent : nullptr,
                                       locator.is_store, has_rows ? &wave.rows[moved] : nullptr);
  }
  return is_lds;
}

}  // namespace wavekiln::observe
