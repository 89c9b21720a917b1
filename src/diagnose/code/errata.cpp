#include "diagnose/code/errata.h"

#include <llvm/ADT/STLExtras.h>

#include "diagnose/code/dataflow.h"
#include "support/text.h"

namespace wavekiln::code {
namespace {

using namespace isa;

Fault warning_at(Place place, std::string predicate, std::string fix) {
  return {"hazard", Severity::warning, std::move(predicate), std::move(fix), place};
}

// gfx90a reads the amount as a pair of VGPRs, and takes v0 instead if the pair is not all granted.
void check_shifts(const Graph& graph, const RegisterCounts& granted, Faults& faults) {
  const unsigned last = reg::first_vgpr + granted.vgprs + granted.agprs - 1;
  graph.for_each([&](Place place, const Op& op) {
    const bool is_shift = op.opcode == Opcode::v_lshlrev_b64 ||
                          op.opcode == Opcode::v_lshrrev_b64 || op.opcode == Opcode::v_ashrrev_i64;
    const Registers* amount = is_shift ? op.source(Field::src0) : nullptr;
    if (amount == nullptr || amount->first != last) return;
    faults.push_back(warning_at(place,
                                cat("takes the amount of a 64-bit shift from its last VGPR, ",
                                    register_name(last), ", which gfx90a reads wrongly"),
                                "keep the amount in another register"));
  });
}

// RDNA 3 writes a half of the result before it has read the factors for the other.
void check_multiply_adds(const Graph& graph, Faults& faults) {
  graph.for_each([&](Place place, const Op& op) {
    if (op.opcode != Opcode::v_mad_u64_u32 && op.opcode != Opcode::v_mad_i64_i32) return;
    const auto is_overwritten_factor = [&](const Registers& source) {
      return source.field != Field::src2 && source.overlaps(op.writes.front());
    };
    if (llvm::none_of(op.reads, is_overwritten_factor)) return;
    faults.push_back(
        warning_at(place,
                   cat("has a 64-bit product that overwrites one of its factors, which ",
                       graph.text.processor().name, " may get wrong"),
                   "put the result in other registers"));
    faults.back().mistake = static_cast<unsigned>(Opcode::v_mad_u64_u32) << 16;
  });
}

void check_rdna1(const Graph& graph, Faults& faults) {
  const std::string_view name = graph.text.processor().name;
  graph.for_each([&](Place place, const Op& op) {
    if ((op.flow == Flow::branch || op.flow == Flow::conditional_branch) && op.immediate == 0x3f) {
      faults.push_back(warning_at(place,
                                  cat("branches by 63 dwords, which ", name, " may get wrong"),
                                  "put an `s_nop 0` after the branch"));
    } else if (op.is(kind::flat) && op.immediate != 0) {
      faults.push_back(warning_at(
          place,
          cat("has an offset in a FLAT instruction, which ", name, " ignores in device memory"),
          "add the offset to the address, or use a global instruction"));
      faults.back().mistake = static_cast<unsigned>(Opcode::flat_load_dword) << 16;
    }
  });
}

// In a wave of 64, RDNA 3 forwards only a half of one source to the last of these:
//
//   v_mov_b32 v1, ...        At most two other vector instructions lie between the two writes,
//   s_mov_b64 exec, ...      and at most four between the second and the use.
//   v_mov_b32 v2, ...
//   v_add_f32 v3, v1, v2
class PartialForwarding {
 public:
  void run(const Graph& graph, const Block& block, Faults& faults) {
    graph.for_each_in(block, [&](Place place, const Op& op) {
      if (op.is(kind::memory | kind::valu_drain)) writes_.clear();
      if (op.is(kind::exec_write) && !op.is(kind::valu)) {
        for (Write& write : writes_) {
          if (write.since_exec == never) write.since_exec = 0;
        }
      }
      if (!op.is(kind::valu)) return;
      if (const auto cause = half_forwarded_to(op)) {
        Fault& fault = faults.emplace_back(warning_at(
            place, "reads two vector results that have a write to EXEC between them", ""));
        fault.cause = cause;
        fault.remedy.alu.vector_results = 0;
        fault.fix = fault.remedy.advice(graph.text.processor());
        writes_.clear();
      }
      note(op, place);
    });
  }

  bool join(const PartialForwarding& other) {
    const std::size_t before = writes_.size();
    for (const Write& write : other.writes_) {
      if (llvm::none_of(writes_, [&](const Write& known) { return known.is_like(write); }))
        writes_.push_back(write);
    }
    return writes_.size() != before;
  }

 private:
  static constexpr int never = 100;
  static constexpr int oldest = 7;

  // The ages count the vector instructions since the write, and since the next write to EXEC.
  struct Write {
    Registers registers;
    Place place = 0;
    int age = 0;
    int since_exec = never;

    [[nodiscard]] bool is_like(const Write& other) const {
      return place == other.place && registers.first == other.registers.first && age == other.age &&
             since_exec == other.since_exec;
    }
  };

  [[nodiscard]] std::optional<Place> half_forwarded_to(const Op& op) const {
    const auto is_read = [&](const Write& write) {
      return llvm::any_of(op.reads, [&](auto& source) { return source.overlaps(write.registers); });
    };
    for (const Write& early : writes_) {
      if (early.since_exec == never || !is_read(early)) continue;
      for (const Write& late : writes_) {
        if (late.age < early.since_exec && late.age <= 4 && early.age - late.age <= 3 &&
            is_read(late))
          return early.place;
      }
    }
    return std::nullopt;
  }

  void note(const Op& op, Place place) {
    for (Write& write : writes_) {
      ++write.age;
      if (write.since_exec != never) ++write.since_exec;
    }
    llvm::erase_if(writes_, [&](const Write& write) {
      return write.age > oldest || llvm::any_of(op.writes, [&](auto& result) {
               return result.overlaps(write.registers);
             });
    });
    for (const Registers& result : op.writes) {
      if (result.is_vector()) writes_.push_back({result, place});
    }
  }

  llvm::SmallVector<Write, 8> writes_;
};

}  // namespace

void check_errata(const Graph& graph, const RegisterCounts& granted, bool is_wave32,
                  Faults& faults) {
  const Processor& processor = graph.text.processor();
  if (processor.has_unified_registers() && !is_cdna3_or_later(processor))
    check_shifts(graph, granted, faults);
  if (processor.family == Family::rdna1) check_rdna1(graph, faults);
  if (processor.major == 11 && processor.minor == 0) check_multiply_adds(graph, faults);
  if (processor.major != 11 || is_wave32) return;
  find_faults<PartialForwarding>(
      graph, [](const Block&) { return PartialForwarding(); },
      [&](const Block& block, PartialForwarding& state, Faults& found) {
        state.run(graph, block, found);
      },
      faults);
}

}  // namespace wavekiln::code
