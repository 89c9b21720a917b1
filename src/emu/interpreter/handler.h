// Makes a primitive from its *body*: the function that does its work on a wave.
//
// A body that works on whole rows is compiled three times, for AVX-512, AVX2 and any x86-64, and
// translation picks the one for this host. The attributes sit on single functions, not on files,
// so no inline function that needs AVX can leak into the baseline path.
#pragma once

#include <type_traits>

#include "emu/interpreter/wave.h"

namespace wavekiln::emu {

enum class HostSimd : u8 { baseline, avx2, avx512 };

// The best that the host has, unless WAVEKILN_EMU_SIMD asks for less.
Result<HostSimd> choose_host_simd();

// Tells a body how many lanes to take at once. `Run` is how many are worth doing whether the wave
// has them or not: with AVX-512, stopping after 32 would save less than the test costs.
template <unsigned Lanes, unsigned Run = 32>
struct Batch : std::integral_constant<unsigned, Lanes> {
  static constexpr unsigned run = Run;
};
using Avx2Batch = Batch<64>;

// Lanes are independent even when rows overlap, since each touches only its own column.
template <unsigned Count = row_lanes, unsigned Interleaved = 1, unsigned Size, unsigned Run>
[[gnu::always_inline]] inline void for_each_lane(Batch<Size, Run> /*batch*/, auto function) {
#pragma clang loop vectorize(assume_safety) vectorize_width(Size < Count ? Size : Count) \
    interleave_count(Interleaved) unroll(disable)
  for (unsigned lane = 0; lane < Count; ++lane) {
    [[clang::always_inline]] function(lane);
  }
}

// Gives the function the first lane of each run that has lanes of the wave.
[[gnu::always_inline]] inline void for_each_run(const Wave& wave, auto batch, auto function) {
  const std::size_t end = std::max(batch.run, wave.lane_count());
#pragma clang loop vectorize(disable) unroll(disable)
  for (std::size_t first = 0; first < end; first += batch.run) {
    [[clang::always_inline]] function(first);
  }
}

// A lane's bit in a mask of 32. Without AVX-512, testing against these is the fastest way to get a
// mask into the host's vectors.
alignas(64) inline constexpr auto lane_bits = [] {
  std::array<u32, 32> bits{};
  for (unsigned lane = 0; lane < bits.size(); ++lane) bits[lane] = 1U << lane;
  return bits;
}();

// For work that must not go beyond the wave's own lanes, because it touches memory.
[[gnu::always_inline]] inline void for_each_lane_of(const Wave& wave, auto batch, auto function) {
  wave.is_wave32 ? for_each_lane<32>(batch, function) : for_each_lane<64>(batch, function);
}

// A mask with a byte for each lane, which is the form that the compiler can vectorise.
template <unsigned Count = row_lanes>
struct alignas(Count) LaneFlags : std::array<u8, Count> {
  using Mask = std::conditional_t<Count == 64, u64, u32>;
  using ByteVector = u8 __attribute__((ext_vector_type(Count)));
  using BitVector = bool __attribute__((ext_vector_type(Count)));

  [[gnu::always_inline]] void unpack(Mask mask) {
    *reinterpret_cast<ByteVector*>(this->data()) =
        __builtin_convertvector(__builtin_bit_cast(BitVector, mask), ByteVector);
  }

  [[nodiscard, gnu::always_inline]] Mask pack() const {
    return __builtin_bit_cast(
        Mask,
        __builtin_convertvector(*reinterpret_cast<const ByteVector*>(this->data()), BitVector));
  }
};

// With AVX2, packing comparisons into bytes takes several slow shuffles. These stay dwords.
struct alignas(32) DwordFlags : std::array<i32, 32> {
  [[nodiscard, gnu::always_inline]] u32 pack() const {
    using Dwords = i32 __attribute__((ext_vector_type(8), may_alias));
    using BitVector = bool __attribute__((ext_vector_type(8)));
    u32 mask = 0;
#pragma unroll
    for (std::size_t first = 0; first < size(); first += 8) {
      const Dwords flags = reinterpret_cast<const Dwords&>((*this)[first]);
      u32 own = __builtin_bit_cast(u8, __builtin_convertvector(flags != 0, BitVector));
      asm("" : "+r"(own));  // Or else the compiler would join them before packing.
      mask |= own << first;
    }
    return mask;
  }
};

template <class Batch>
using FlagsFor =
    std::conditional_t<std::same_as<Batch, Avx2Batch>, DwordFlags, LaneFlags<Batch::run>>;

// With AVX2 it takes one host vector at a time. In a wider one, the compiler would pack the
// outcomes of comparisons into bytes, only to unpack them again.
[[gnu::always_inline]] inline void for_each_lane_of_run(auto batch, auto function) {
  if constexpr (std::same_as<decltype(batch), Avx2Batch>) {
    for_each_lane<batch.run, batch.run / 8>(Batch<8>(), function);
  } else {
    for_each_lane<batch.run>(batch, function);
  }
}

// Tells, inside a loop over the lanes of one run, which of them are in a mask.
template <unsigned Run>
class LaneTest {
 public:
  [[gnu::always_inline]] LaneTest(LaneMask mask, std::size_t first) : mask_(mask >> first) {}
  [[gnu::always_inline]] bool operator[](std::size_t lane) const {
    return (mask_ & lane_bits[lane]) != 0;
  }

 private:
  u32 mask_;
};

template <>
class LaneTest<row_lanes> {
 public:
  [[gnu::always_inline]] LaneTest(LaneMask mask, std::size_t /*first*/) { flags_.unpack(mask); }
  [[gnu::always_inline]] bool operator[](std::size_t lane) const { return flags_[lane] != 0; }

 private:
  LaneFlags<> flags_;
};

// The wave's lanes for which the predicate holds. Some beyond them may be included.
[[gnu::always_inline]] inline LaneMask lanes_where(const Wave& wave, auto batch, auto predicate) {
  LaneMask found = 0;
  for_each_run(wave, batch, [&](std::size_t first) {
    FlagsFor<decltype(batch)> flags;
    for_each_lane_of_run(batch, [&](std::size_t lane) { flags[lane] = predicate(first + lane); });
    found |= LaneMask{flags.pack()} << first;
  });
  return found;
}

// Copies the dwords of the active lanes. It stores those of the others back unchanged.
[[gnu::always_inline]] inline void copy_active(const Wave& wave, auto batch, u32* to,
                                               const u32* from) {
  const LaneMask exec = wave.exec();
  // A compiler that saw lanes being stored back unchanged would use masked stores, which take
  // several times as long with AVX2.
  const u32* kept = to;
  asm("" : "+r"(kept));
  for_each_run(wave, batch, [&](std::size_t first) {
    const LaneTest<batch.run> active(exec, first);
    for_each_lane<batch.run>(batch, [&](std::size_t lane) {
      const u32 fresh = from[first + lane];
      const u32 old = kept[first + lane];
      to[first + lane] = active[lane] ? fresh : old;
    });
  });
}

[[gnu::always_inline]] inline void merge_staged(auto batch, Wave& wave, Row to, unsigned count) {
  for (unsigned index = 0; index < count; ++index)
    copy_active(wave, batch, wave.rows[to + index].data(), wave.rows[row::staging + index].data());
}

// Returns to whoever called the first handler.
inline constexpr Step leave{.run = [](Wave&, const Step*) {}};

inline void run_alone(Wave& wave, const Step& step) {
  const std::array steps{step, leave};
  step.run(wave, steps.data());
}

template <auto Body>
void run_plainly(Wave& wave, const Step* step) {
  const Step* next = step->next();
  if constexpr (std::is_void_v<decltype(Body(wave, *step))>) {
    Body(wave, *step);
  } else {
    next = Body(wave, *step);
  }
  [[clang::musttail]] return next->handler()(wave, next);
}

#define WAVEKILN_AVX2 gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt")
#define WAVEKILN_AVX512 \
  gnu::target("avx512f,avx512vl,avx512bw,avx512dq,avx512cd,bmi,bmi2,lzcnt,popcnt")

namespace detail {

template <unsigned Rows>
struct Merge {
  static void run(auto batch, Wave& wave, const Step& step) {
    merge_staged(batch, wave, step.dst, Rows);
  }
};

// A body that names its result_rows may write them in all lanes, and leaves EXEC to this. All the
// calls here are jumps, so a handler needs no stack frame.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot have them.
#define WAVEKILN_RUN_BODY(batch, on_this_host)                                                    \
  const Step* next = step->next();                                                                \
  if constexpr (requires { requires Body::result_rows > 0; }) {                                   \
    const bool is_staged = !wave.is_all_active() && step->obeys_exec;                             \
    [[clang::always_inline]] Body::run(batch, wave, *step, is_staged ? row::staging : step->dst); \
    if (is_staged) [[unlikely]] {                                                                 \
      [[clang::musttail]] return on_this_host<Merge<Body::result_rows>>(wave, step);              \
    }                                                                                             \
  } else if constexpr (std::is_void_v<decltype(Body::run(batch, wave, *step))>) {                 \
    [[clang::always_inline]] Body::run(batch, wave, *step);                                       \
  } else {                                                                                        \
    [[clang::always_inline]] next = Body::run(batch, wave, *step);                                \
  }                                                                                               \
  [[clang::musttail]] return next->handler()(wave, next)
// NOLINTEND(bugprone-macro-parentheses)

template <class Body>
[[gnu::noinline]] void on_baseline(Wave& wave, const Step* step) {
  WAVEKILN_RUN_BODY(Batch<8>(), on_baseline);
}

template <class Body>
[[WAVEKILN_AVX2, gnu::noinline]] void on_avx2(Wave& wave, const Step* step) {
  WAVEKILN_RUN_BODY(Avx2Batch(), on_avx2);
}

template <class Body>
[[WAVEKILN_AVX512, gnu::noinline]] void on_avx512(Wave& wave, const Step* step) {
  WAVEKILN_RUN_BODY((Batch<64, 64>()), on_avx512);
}

#undef WAVEKILN_RUN_BODY

template <class Body, class... Arguments>
void call_on_baseline(Arguments... arguments) {
  [[clang::always_inline]] Body::run(Batch<8>(), arguments...);
}

template <class Body, class... Arguments>
[[WAVEKILN_AVX2]] void call_on_avx2(Arguments... arguments) {
  [[clang::always_inline]] Body::run(Avx2Batch(), arguments...);
}

template <class Body, class... Arguments>
[[WAVEKILN_AVX512]] void call_on_avx512(Arguments... arguments) {
  [[clang::always_inline]] Body::run(Batch<64, 64>(), arguments...);
}

}  // namespace detail

// For a body that is no step. Its static run takes a Batch, and then the function's arguments.
template <class Body, class Function>
Function function_for_host(HostSimd simd) {
  constexpr std::array<Function, 3> all{detail::call_on_baseline<Body>, detail::call_on_avx2<Body>,
                                        detail::call_on_avx512<Body>};
  return all[static_cast<u8>(simd)];
}

constexpr Handler for_host(const Handlers& handlers, HostSimd simd) {
  return handlers[static_cast<u8>(simd)];
}

// A body may return the step to go on with. It is a function of (Wave&, const Step&) here...
template <auto Body>
inline constexpr Handlers on_any_host{run_plainly<Body>, run_plainly<Body>, run_plainly<Body>};

template <auto Body, Behaviour Does = {}, Fusion::Form Fused = Fusion::Form::none, u8 Detail = 0>
inline constexpr Primitive plain{name_in_source<Body>(), Does, on_any_host<Body>, {Fused, Detail}};

// ...and here it is a type with a static run(Batch, Wave&, const Step&).
template <class Body>
inline constexpr Handlers on_each_host{detail::on_baseline<Body>, detail::on_avx2<Body>,
                                       detail::on_avx512<Body>};

template <class Body, Behaviour Does = {}, Fusion Fused = {}>
inline constexpr Primitive vectorised{name_in_source<Body>(), Does, on_each_host<Body>, Fused};

// What Wave::merge is on this host.
decltype(Wave::merge) merge_function(HostSimd simd);

}  // namespace wavekiln::emu
