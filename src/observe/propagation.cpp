// How undefinedness passes through each kind of instruction. Lanes, and the bits of lane masks, are
// followed exactly. Parts of a dword are not, and wherever that leaves a doubt the result counts as
// defined: a miss is better than a false alarm.
#include "emu/semantics/cross_lane.h"
#include "observe/group.h"

namespace wavekiln::observe {
namespace {

constexpr u64 everything = ~u64{0};

bool is_exec(const Registers& registers) { return registers.first / 2 == reg::exec / 2; }

class Propagation {
 public:
  Propagation(Wave& wave, const Site& site)
      : wave_(wave), site_(site), shadow_(wave.observed->registers), exec_(wave.exec()) {}

  void run() {
    if (site_.instruction.is_dual()) return dual();
    const bool is_scalar = !site_.is_per_lane();
    if (wave_.mode.indexes_vgprs() && site_.info.category == Category::vector) return index();
    switch (site_.flow) {
      case Flow::computes: return is_scalar ? compute_scalar() : compute_vector();
      case Flow::moves: return is_scalar ? move_scalar(Field::src0) : move_vector();
      case Flow::packs: return write_all(all_of_sources(is_scalar ? everything : exec_));
      case Flow::selects: return is_scalar ? select_scalar() : select_vector();
      case Flow::swaps: return swap();
      case Flow::cancels: return write_all(0);
      case Flow::logic: return logic();
      case Flow::reads_lane: return read_lane(value_of(Field::src1) % wave_.lane_count());
      case Flow::reads_first_lane: return read_lane(first_lane(exec_));
      case Flow::writes_lane: return write_lane();
      case Flow::pulls: return pull();
      case Flow::swizzles: return swizzle();
      case Flow::shuffles: return shuffle();
      case Flow::multiplies_matrices: return multiply_matrices();
      case Flow::indexes: return index();
      case Flow::addresses: return address();
      case Flow::branches: return branch();
    }
  }

 private:
  // Sources. Each of these notes where the first undefined value that matters came from.

  u64 undefined(unsigned number, u64 that_matter) {
    const u64 mask = shadow_.undefined(number) & that_matter;
    if (mask != 0 && origin_.site == nullptr) {
      origin_ =
          origin_of(wave_, site_, number, first_lane(number >= reg::first_vgpr ? mask : exec_));
    }
    return mask;
  }

  u64 bits(const Registers& scalar, u64 that_matter = everything) {
    const u64 low = undefined(scalar.first, that_matter & UINT32_MAX);
    return scalar.count < 2 ? low : low | undefined(scalar.first + 1, that_matter >> 32) << 32;
  }

  LaneMask lanes_of_dword(unsigned number, LaneMask lanes) {
    if (number >= reg::first_vgpr) return undefined(number, lanes);
    return lanes != 0 && undefined(number, UINT32_MAX) != 0 ? lanes : 0;
  }

  // Half of a 64-bit operand is often garbage, when only half of the result is wanted.
  LaneMask lanes_of(const Registers& source, LaneMask lanes) {
    for (unsigned number = source.first + 1; number < source.end() && lanes != 0; ++number) {
      const u64 mask = shadow_.undefined(number);
      lanes &= source.is_vector() || mask == 0 ? mask : everything;
    }
    return lanes_of_dword(source.first, lanes);
  }

  [[nodiscard]] const Registers* source(Field field) const {
    for (const Registers& registers : site_.effects.reads) {
      if (registers.field == field && (field != Field::none || !is_exec(registers)))
        return &registers;
    }
    return nullptr;
  }

  LaneMask lanes_of(Field field, LaneMask lanes) {
    const Registers* registers = source(field);
    return registers != nullptr ? lanes_of(*registers, lanes) : 0;
  }

  u64 bits(Field field, u64 that_matter = everything) {
    const Registers* registers = source(field);
    return registers != nullptr ? bits(*registers, that_matter) : 0;
  }

  [[nodiscard]] u64 value_of(const Registers& scalar) const {
    return scalar.count < 2 ? wave_.get<u32>(scalar.first) : wave_.get<u64>(scalar.first);
  }

  [[nodiscard]] u64 value_of(Field field) const {
    const Registers* registers = source(field);
    return registers != nullptr ? value_of(*registers) : site_.instruction[field].value;
  }

  [[nodiscard]] Registers lane_mask(Field field = Field::src2) const {
    const Registers* named = source(field);
    const bool is_named = named != nullptr && !site_.takes_mask_from_vcc();
    return {is_named ? named->first : u16{reg::vcc}, static_cast<u8>(wave_.lane_count() / 32)};
  }

  LaneMask all_of_sources(LaneMask lanes) {
    unsigned count = 0;
    for (const Registers& registers : site_.effects.reads) {
      // A scalar among vector operands is a selector or a shift.
      if (is_exec(registers) || (site_.is_per_lane() && !registers.is_vector())) continue;
      lanes = lanes_of(registers, lanes);
      ++count;
    }
    return count > 0 ? lanes : 0;
  }

  // `source_of` gives a lane beyond the wave for one that takes from none.
  LaneMask gathered(Field field, auto source_of) {
    const Registers* registers = source(field);
    if (registers == nullptr || shadow_.undefined(registers->first) == 0) return 0;
    LaneMask lanes = 0;
    for_each_lane_in(exec_, [&](unsigned lane) {
      const unsigned from = source_of(lane);
      if (from < row_lanes && has_lane(exec_, from) &&
          lanes_of(*registers, LaneMask{1} << from) != 0)
        lanes |= LaneMask{1} << lane;
    });
    return lanes;
  }

  // Results.

  void write_bits(const Registers& scalar, u64 mask) {
    if (is_exec(scalar)) return use(mask & wave_.lanes(), "used to choose the active lanes");
    for (unsigned index = 0; index < scalar.count; ++index)
      shadow_.write(scalar.first + index, everything, index < 2 ? mask >> 32 * index : 0, origin_);
  }

  void write_lanes(unsigned number, LaneMask mask) { shadow_.write(number, exec_, mask, origin_); }

  // A vector instruction's scalar result is a lane mask.
  void write_all(u64 mask) {
    for (const Registers& result : site_.effects.writes) {
      if (!result.is_vector()) {
        write_bits(result, mask);
        continue;
      }
      for (unsigned number = result.first; number < result.end(); ++number)
        write_lanes(number, mask);
    }
  }

  void use(LaneMask lanes, std::string_view how) {
    if (lanes == 0) return;
    const unsigned lane = first_lane((lanes & exec_) != 0 ? lanes & exec_ : lanes);
    report_use(wave_, site_, lane, origin_, how);
  }

  [[nodiscard]] const Registers* result() const {
    const isa::RegisterList& writes = site_.effects.writes;
    return writes.begin() != writes.end() ? writes.begin() : nullptr;
  }

  // The kinds of instruction.

  void compute_scalar() {
    u64 mask = 0;
    for (const Registers& registers : site_.effects.reads) mask |= lanes_of(registers, everything);
    origin_.was_computed_with = true;
    write_all(mask);
  }

  void move_scalar(Field field) {
    const u64 mask = bits(field);
    for (const Registers& registers : site_.effects.writes)
      write_bits(registers, registers.first == reg::scc && mask != 0 ? everything : mask);
  }

  void select_scalar() {
    if (undefined(reg::scc, everything) != 0) return write_all(everything);
    move_scalar(wave_.get<u32>(reg::scc) != 0 ? Field::src0 : Field::src1);
  }

  // A defined 0 in an AND, or a defined 1 in an OR, hides whatever the other operand has there.
  void logic() {
    const isa::OpcodeInfo& info = site_.info;
    const bool is_with_exec = !site_.instruction.has(Field::src1);
    const u64 width = info.has(isa::Flag::has_64_bit_operand) ? everything : UINT32_MAX;
    const auto flipped = [](u64 value, bool inverts) { return inverts ? ~value : value; };
    const u64 a = flipped(value_of(Field::src0), info.has(isa::Flag::inverts_first));
    const u64 b =
        flipped(is_with_exec ? exec_ : value_of(Field::src1), info.has(isa::Flag::inverts_second));
    const u64 undefined_a = Propagation(wave_, site_).bits(Field::src0);
    const u64 undefined_b = Propagation(wave_, site_).bits(Field::src1);

    u64 value = a ^ b;
    u64 hidden = 0;
    if (info.group == isa::Group::scalar_and) {
      value = a & b;
      hidden = (~a & ~undefined_a) | (~b & ~undefined_b);
    } else if (info.group == isa::Group::scalar_or) {
      value = a | b;
      hidden = (a & ~undefined_a) | (b & ~undefined_b);
    }
    const u64 mask = bits(Field::src0, ~hidden) | bits(Field::src1, ~hidden);
    const bool is_surely_not_zero =
        (flipped(value, info.has(isa::Flag::inverts_result)) & ~mask & width) != 0;
    for (const Registers& registers : site_.effects.writes) {
      if (registers.first == reg::scc) {
        write_bits(registers, mask != 0 && !is_surely_not_zero && !is_with_exec ? everything : 0);
      } else {
        write_bits(registers, is_with_exec && !is_exec(registers) ? 0 : mask);
      }
    }
  }

  // Narrows the written lanes as DPP does, and gives the undefined ones of its source.
  LaneMask through_dpp() {
    const DppPattern& pattern = *site_.dpp;
    const LaneMask mask =
        gathered(Field::src0, [&](unsigned lane) { return pattern.source[lane]; });
    LaneMask has_source = 0;
    for_each_lane_in(exec_, [&](unsigned lane) {
      const unsigned from = pattern.source[lane];
      if (from < row_lanes && has_lane(exec_ | pattern.always_readable, from))
        has_source |= LaneMask{1} << lane;
    });
    exec_ &= pattern.allowed & (has_source | pattern.reads_zero);
    return mask & exec_;
  }

  void compute_vector() {
    if (site_.info.has(isa::Flag::works_on_pairs)) return compute_pair();
    LaneMask mask = site_.dpp ? through_dpp() : 0;
    const u16 mask_at = site_.takes_mask() ? lane_mask().first : u16{reg::exec};
    for (const Registers& registers : site_.effects.reads) {
      if (site_.dpp && registers.field == Field::src0) continue;
      const bool is_mask = registers.first == mask_at &&
                           (registers.field == Field::none || registers.field == Field::src2);
      mask |= is_mask ? bits(registers, exec_) : lanes_of(registers, exec_);
    }
    origin_.was_computed_with |= site_.flow != Flow::moves;
    // A compiler fills a half that nothing will use from any register.
    if (const Registers* to = result();
        site_.flow == Flow::moves && to->part != Registers::Part::whole)
      mask &= shadow_.undefined(to->first);
    write_all(mask);
  }

  // Each of the two results takes the dwords that op_sel names.
  void compute_pair() {
    std::array<LaneMask, 2> masks{};
    for (unsigned half = 0; half < 2; ++half) {
      for (unsigned index = 0; index < source_fields.size(); ++index) {
        const Registers* registers = source(source_fields[index]);
        const bool is_move = site_.flow == Flow::moves;
        if (registers == nullptr || (is_move && index != half)) continue;
        const u32 bit = half == 1 && !is_move ? isa::modifier::op_sel_high : isa::modifier::op_sel;
        const bool is_high = (site_.instruction.bits(modifier_fields[index]) & bit) != 0;
        masks[half] |= lanes_of_dword(is_high ? registers->end() - 1 : registers->first, exec_);
      }
    }
    origin_.was_computed_with |= site_.flow != Flow::moves;
    for (unsigned half = 0; half < 2; ++half) write_lanes(result()->first + half, masks[half]);
  }

  void move_vector() {
    const Registers* from = source(Field::src0);
    if (from == nullptr || from->count != 2 || site_.dpp ||
        site_.info.has(isa::Flag::works_on_pairs))
      return compute_vector();
    const std::array masks{lanes_of_dword(from->first, exec_),
                           lanes_of_dword(from->first + 1, exec_)};
    for (unsigned half = 0; half < 2; ++half) write_lanes(result()->first + half, masks[half]);
  }

  LaneMask selected(const std::array<Field, 3>& sources) {
    const auto [if_clear, if_set, mask] = sources;
    const Registers chooser = lane_mask(mask);
    const LaneMask chosen = value_of(chooser);
    const LaneMask first =
        site_.dpp ? through_dpp() & ~chosen : lanes_of(if_clear, exec_ & ~chosen);
    return first | lanes_of(if_set, exec_ & chosen) | bits(chooser, exec_);
  }

  void select_vector() { write_all(selected(source_fields)); }

  LaneMask half_of_dual(isa::Opcode opcode, const std::array<Field, 3>& sources, unsigned to) {
    const isa::OpcodeInfo& info = isa::info_of(opcode);
    if (info.group == isa::Group::select) return selected(sources);
    LaneMask mask = info.has(isa::Flag::accumulates) ? undefined(to, exec_) : 0;
    for (const Field field : sources) mask |= lanes_of(field, exec_);
    origin_.was_computed_with |= info.group != isa::Group::move;
    return mask;
  }

  void dual() {
    const isa::Instruction& both = site_.instruction;
    const unsigned x = reg::first_vgpr + both.bits(Field::vdst);
    const unsigned y = reg::first_vgpr + both.bits(Field::y_vdst);
    Propagation second(wave_, site_);
    const LaneMask y_mask = second.half_of_dual(both.y_opcode, isa::y_source_fields, y);
    const LaneMask x_mask = half_of_dual(both.opcode, source_fields, x);
    write_lanes(x, x_mask);
    if (both.has(isa::Flag::has_64_bit_operand)) write_lanes(x + 1, x_mask);
    second.write_lanes(y, y_mask);
  }

  void swap() {
    const unsigned a = reg::first_vgpr + site_.instruction.bits(Field::vdst);
    const unsigned b = reg::first_vgpr + site_.instruction.bits(Field::src0);
    Propagation back(wave_, site_);
    const LaneMask from_a = back.undefined(a, exec_);
    write_lanes(a, undefined(b, exec_));
    back.write_lanes(b, from_a);
  }

  void read_lane(unsigned lane) {
    write_all(lanes_of(Field::src0, LaneMask{1} << lane) != 0 ? everything : 0);
  }

  // This is how a lane mask is spilled, and some of its bits may be garbage.
  void write_lane() {
    const Registers* from = source(Field::src0);
    exec_ = LaneMask{1} << value_of(Field::src1) % wave_.lane_count();
    write_all(from != nullptr && bits(*from) == UINT32_MAX ? everything : 0);
  }

  void pull() {
    const Lanes& addresses = wave_.rows[row::first_vgpr + site_.instruction.bits(Field::addr)];
    const unsigned reach =
        wave_.shared.processor->permutes_within_halves() ? 32 : wave_.lane_count();
    const LaneMask mask = gathered(Field::data0, [&](unsigned lane) {
      return lane / reach * reach +
             (addresses[lane] + site_.instruction.bits(Field::offset)) / 4 % reach;
    });
    write_all(mask | lanes_of(Field::addr, exec_));
  }

  void swizzle() {
    write_all(gathered(Field::addr, [&](unsigned lane) {
      return sem::swizzle_source(site_.instruction.bits(Field::offset), lane);
    }));
  }

  // For where the source lane is not worked out.
  void shuffle() {
    const Field data = site_.info.category == Category::lds ? Field::data0 : Field::src0;
    const bool swaps = site_.info.has(isa::Flag::accumulates);
    write_all(!swaps && lanes_of(data, exec_) == exec_ ? everything : 0);
  }

  // A register of A or B that is garbage in every lane reaches every sum. Garbage in some lanes is
  // usually the edge of a tile, whose sums are dropped.
  void multiply_matrices() {
    LaneMask of_factors = 0;
    const Registers* sums = nullptr;
    exec_ = shadow_.launched_lanes();
    for (const Registers& registers : site_.effects.reads) {
      if (registers.field == Field::src0 || registers.field == Field::src1) {
        if (Propagation(wave_, site_).lanes_of(registers, exec_) == exec_)
          of_factors = lanes_of(registers, exec_);
      } else if (registers.is_vector() && registers.count == result()->count &&
                 (registers.field == Field::src2 || registers.field == Field::none)) {
        sums = &registers;
      }
    }
    for (unsigned index = 0; index < result()->count; ++index) {
      const LaneMask mask = of_factors | (sums ? undefined(sums->first + index, exec_) : 0);
      origin_.was_computed_with = true;
      write_lanes(result()->first + index, mask);
    }
  }

  // Whichever register M0 may have chosen counts as defined.
  void index() {
    write_all(0);
    const u32 m0 = wave_.get<u32>(reg::m0);
    const isa::Instruction& instruction = site_.instruction;
    const bool is_vector = instruction[Field::vdst].kind == isa::Operand::Kind::vgpr;
    const unsigned named = instruction.bits(is_vector ? Field::vdst : Field::sdst);
    const bool has_two_indices = instruction.opcode == isa::Opcode::s_movrelsd_2_b32 ||
                                 instruction.opcode == isa::Opcode::v_movrelsd_2_b32;
    const unsigned distance = has_two_indices ? bit_field(m0, 16, 10) : bit_field(m0, 0, 8);
    const unsigned count = site_.info.has(isa::Flag::has_64_bit_operand) ? 2 : 1;
    for (unsigned number = named + distance; number < named + distance + count; ++number) {
      if (number >= (is_vector ? reg::count - reg::first_vgpr : reg::end_of_file)) continue;
      shadow_.write((is_vector ? reg::first_vgpr : 0) + number, is_vector ? exec_ : everything, 0,
                    origin_);
    }
  }

  // The data is looked at with the access itself. Reading LDS anywhere does no harm.
  void address() {
    const LaneMask lanes = site_.is_per_lane() ? exec_ : everything;
    LaneMask mask = 0;
    for (const Registers& registers : site_.effects.reads) {
      const Field field = registers.field;
      const bool is_data = field == Field::vdata || field == Field::sdata ||
                           field == Field::data0 || field == Field::data1;
      if ((is_data || field == Field::none) && registers.first != reg::m0 && !site_.is_atomic())
        continue;
      for (unsigned number = registers.first; number < registers.end(); ++number)
        mask |= lanes_of_dword(number, lanes);
    }
    if (site_.info.category == Category::lds && site_.info.touch == Touch::load)
      return write_all(mask);
    use(mask, site_.is_atomic() ? "used in an atomic" : "used as an address");
    write_all(0);
  }

  void branch() {
    u64 mask = 0;
    for (const Registers& registers : site_.effects.reads) {
      const bool is_tested = registers.field == Field::none;
      const u64 of_this = bits(registers);
      if (!is_tested || (value_of(registers) & ~of_this) == 0) mask |= of_this;
    }
    use(mask != 0 ? everything : 0, "used to decide a branch");
    write_all(0);
  }

  Wave& wave_;
  const Site& site_;
  Definedness& shadow_;
  LaneMask exec_;  // The lanes that are written.
  Origin origin_{};
};

}  // namespace

void propagate(Wave& wave, const Site& site) { Propagation(wave, site).run(); }

}  // namespace wavekiln::observe
