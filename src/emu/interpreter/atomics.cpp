#include "emu/interpreter/atomics.h"

#include "emu/semantics/atomic.h"
#include "emu/semantics/bitwise.h"
#include "emu/semantics/floating.h"
#include "emu/semantics/integer.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

constexpr AtomicOp atomics[] = {
    {"swap", atomic<exchange<u32>>},
    {"swap_x2", atomic<exchange<u64>>},
    {"cmpswap", atomic<swap_if_equal<u32>>},
    {"cmpswap_x2", atomic<swap_if_equal<u64>>},
    {"add", atomic<add<u32>>},
    {"add_x2", atomic<add<u64>>},
    {"sub", atomic<subtract<u32>>},
    {"sub_x2", atomic<subtract<u64>>},
    {"smin", atomic<min<i32>>},
    {"smin_x2", atomic<min<i64>>},
    {"umin", atomic<min<u32>>},
    {"umin_x2", atomic<min<u64>>},
    {"smax", atomic<max<i32>>},
    {"smax_x2", atomic<max<i64>>},
    {"umax", atomic<max<u32>>},
    {"umax_x2", atomic<max<u64>>},
    {"and", atomic<bit_and<u32>>},
    {"and_x2", atomic<bit_and<u64>>},
    {"or", atomic<bit_or<u32>>},
    {"or_x2", atomic<bit_or<u64>>},
    {"xor", atomic<bit_xor<u32>>},
    {"xor_x2", atomic<bit_xor<u64>>},
    {"inc", atomic<increment_to_limit<u32>>},
    {"inc_x2", atomic<increment_to_limit<u64>>},
    {"dec", atomic<decrement_from_limit<u32>>},
    {"dec_x2", atomic<decrement_from_limit<u64>>},
    {"fcmpswap", atomic<swap_if_equal<f32>>},
    {"fcmpswap_x2", atomic<swap_if_equal<f64>>},
    {"fmin", atomic<min<f32>>},
    {"fmin_x2", atomic<min<f64>>},
    {"fmax", atomic<max<f32>>},
    {"fmax_x2", atomic<max<f64>>},
    {"csub", atomic<subtract_saturating<u32>>},
    {"sub_clamp_u32", atomic<subtract_saturating<u32>>},  // FLAT has it only under this name.
    {"cond_sub_u32", atomic<subtract_if_enough>},
    {"add_f32", atomic<add<f32>>, atomic<flushed_add>},
    {"add_f64", atomic<add<f64>>},
    {"min_f64", atomic<min<f64>>},
    {"max_f64", atomic<max<f64>>},
    {"min_num_f32", atomic<min_number<f32>>},
    {"max_num_f32", atomic<max_number<f32>>},
    {"min_num_f64", atomic<min_number<f64>>},
    {"max_num_f64", atomic<max_number<f64>>},
    {"pk_add_f16", atomic<add_f16_pairs>},
    {"pk_add_bf16", atomic<add_bf16_pairs>},
};

}  // namespace

std::span<const AtomicOp> memory_atomics() { return atomics; }

}  // namespace wavekiln::emu
