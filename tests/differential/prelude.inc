// What a random kernel is written against. The same C compiles for the GPU and for the host; only
// the way in which work-items are run differs. Every helper is free of undefined behaviour. They hide
// only what the language leaves open: a NaN's sign and payload, and which zero is the lesser.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;
typedef u16 u16x2 __attribute__((ext_vector_type(2)));
typedef i16 i16x2 __attribute__((ext_vector_type(2)));
typedef f16 f16x2 __attribute__((ext_vector_type(2)));
typedef u32 u32x16 __attribute__((ext_vector_type(16)));

// A block is not a whole number of waves, so the last wave always has lanes switched off.
enum { GROUPS = 3, BLOCK = 150, INPUTS = 1024, RESULTS = 4, COUNTERS = 16 };
enum { OUTPUTS = GROUPS * BLOCK * RESULTS + COUNTERS };

#define INLINE static inline __attribute__((always_inline))
#define CALLED static __attribute__((noinline))

typedef struct {
  u32 words[2][BLOCK];
  u64 longs[2][BLOCK];
  u8 bytes[2][BLOCK];
  u32 counters[COUNTERS];
} Shared;

typedef struct {
  u32 item, group;
  const u32* in;
  u32* counters;
  Shared* shared;
} Place;

#define CAST(name, To, From)                    \
  INLINE To name(From from) {                   \
    To to;                                      \
    __builtin_memcpy(&to, &from, sizeof to);    \
    return to;                                  \
  }
CAST(f16_of_bits, f16, u16) CAST(f32_of_bits, f32, u32) CAST(f64_of_bits, f64, u64)
CAST(raw_f16, u16, f16) CAST(raw_f32, u32, f32) CAST(raw_f64, u64, f64)
CAST(u16x2_of_bits, u16x2, u32) CAST(bits_u16x2, u32, u16x2)

#define FLOAT_HELPERS(T, Bits)                                                              \
  INLINE T as_##T(Bits bits) { T x = T##_of_bits(bits); return x != x ? (T)1.5 : x; }       \
  INLINE Bits bits_##T(T x) { return x != x ? 1 : raw_##T(x); }                              \
  INLINE T unsigned_zero_##T(T x) { return x == 0 ? 0 : x; }                                \
  INLINE T min_##T(T a, T b) { return unsigned_zero_##T(__builtin_elementwise_min(a, b)); } \
  INLINE T max_##T(T a, T b) { return unsigned_zero_##T(__builtin_elementwise_max(a, b)); } \
  INLINE T clamp_##T(T x) { return __builtin_elementwise_min(__builtin_elementwise_max(x, (T)0), (T)1); } \
  INLINE T sign_##T(T a, T b) { return __builtin_elementwise_copysign(a, b == b ? b : a); } \
  INLINE T divide_##T(T a, T b) { return a / b; }                                           \
  INLINE i32 to_i32_##T(T x) { return x > -2e9 && x < 2e9 ? (i32)x : 7; }                   \
  INLINE u32 to_u32_##T(T x) { return x >= 0 && x < 4e9 ? (u32)x : 7; }                     \
  INLINE i64 to_i64_##T(T x) { return x > -9e18 && x < 9e18 ? (i64)x : 7; }
FLOAT_HELPERS(f16, u16) FLOAT_HELPERS(f32, u32) FLOAT_HELPERS(f64, u64)

#define INTEGER_HELPERS(U, I)                                                        \
  INLINE U udiv_##U(U a, U b) { return b ? a / b : a; }                              \
  INLINE U urem_##U(U a, U b) { return b ? a % b : a; }                              \
  INLINE U sdiv_##U(I a, I b) { return b && b != -1 ? a / b : a; }                   \
  INLINE U srem_##U(I a, I b) { return b && b != -1 ? a % b : a; }                   \
  INLINE U umin_##U(U a, U b) { return a < b ? a : b; }                              \
  INLINE U umax_##U(U a, U b) { return a > b ? a : b; }                              \
  INLINE U smin_##U(I a, I b) { return a < b ? a : b; }                              \
  INLINE U smax_##U(I a, I b) { return a > b ? a : b; }                              \
  INLINE U uadd_sat_##U(U a, U b) { return __builtin_elementwise_add_sat(a, b); }    \
  INLINE U usub_sat_##U(U a, U b) { return __builtin_elementwise_sub_sat(a, b); }    \
  INLINE U sadd_sat_##U(I a, I b) { return __builtin_elementwise_add_sat(a, b); }    \
  INLINE U ssub_sat_##U(I a, I b) { return __builtin_elementwise_sub_sat(a, b); }    \
  INLINE U rotate_##U(U a, U b) { return __builtin_elementwise_fshl(a, a, b); }      \
  INLINE U reverse_##U(U a) { return __builtin_elementwise_bitreverse(a); }
INTEGER_HELPERS(u8, i8) INTEGER_HELPERS(u16, i16) INTEGER_HELPERS(u32, i32) INTEGER_HELPERS(u64, i64)

INLINE u32 load_unaligned(const u8* from) {
  u32 value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

INLINE u64 load_pair(const u32* in, u32 at) { return in[at % INPUTS] | (u64)in[(at + 1) % INPUTS] << 32; }
INLINE u32 mix(u32 hash, u64 value) { return (hash ^ (u32)value ^ (u32)(value >> 32) * 31) * 16777619 + (hash >> 13); }

CALLED u32 recurse(u32 depth, u32 value) {
  return depth == 0 ? value : (recurse(depth - 1, value * 3 + 1) ^ value) * 5 + recurse(depth / 3, depth);
}

#ifdef __AMDGCN__

#define fma_f16 __builtin_elementwise_fma

static __attribute__((address_space(3), loader_uninitialized)) Shared shared;

#define KERNEL(name) __attribute__((device_kernel, visibility("protected"))) void name
#define PLACES \
  Place place = {__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workgroup_id_x(), in, out + OUTPUTS - COUNTERS, (Shared*)&shared}; \
  State state;
#define PHASE(function)                                     \
  function(&state, place);                                  \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");    \
  __builtin_amdgcn_s_barrier();                             \
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
#define FINISH finish(&state, place, out);

#else

// One rounding, which a host with no f16 unit might not give.
#define fma_f16(a, b, c) ((f16)((f64)(a) * (f64)(b) + (f64)(c)))

static Shared shared;

#define KERNEL(name) void name
#define PLACES \
  static State states[BLOCK]; \
  for (Place place = {0, 0, in, out + OUTPUTS - COUNTERS, &shared}; place.group < GROUPS; ++place.group) {
#define PHASE(function) \
  for (place.item = 0; place.item < BLOCK; ++place.item) function(&states[place.item], place);
#define FINISH \
  for (place.item = 0; place.item < BLOCK; ++place.item) finish(&states[place.item], place, out); \
  }

#endif

#define fma_f32 __builtin_elementwise_fma
#define fma_f64 __builtin_elementwise_fma

typedef struct {
  u32 hash;
  u8 u8_0, u8_1;
  u16 u16_0, u16_1;
  u32 u32_0, u32_1, u32_2, u32_3;
  u64 u64_0, u64_1;
  f16 f16_0, f16_1;
  f32 f32_0, f32_1, f32_2;
  f64 f64_0, f64_1;
  u16x2 u16x2_0;
  f16x2 f16x2_0;
} State;

INLINE void start(State* s, Place p) {
  const u32* in = p.in + (p.group * BLOCK + p.item) * 2;
  *s = (State){p.item, in[0], in[1] >> 8, in[2], in[3] >> 16, in[4], in[5], in[6], in[7],
               load_pair(in, 8), load_pair(in, 10), as_f16(in[12]), as_f16(in[13] >> 16),
               as_f32(in[14]), as_f32(in[15]), as_f32(in[16]), as_f64(load_pair(in, 17)),
               as_f64(load_pair(in, 19)), u16x2_of_bits(in[21]), {as_f16(in[22]), as_f16(in[23])}};
  for (int side = 0; side < 2; ++side) {
    p.shared->words[side][p.item] = in[side];
    p.shared->longs[side][p.item] = load_pair(in, side);
    p.shared->bytes[side][p.item] = in[side] >> 3;
  }
  if (p.item < COUNTERS) p.shared->counters[p.item] = p.item;
}

INLINE void finish(State* s, Place p, u32* out) {
  out += (p.group * BLOCK + p.item) * RESULTS;
  out[0] = s->hash;
  out[1] = s->u32_0;
  out[2] = bits_f32(s->f32_0);
  out[3] = p.shared->counters[p.item % COUNTERS];
}
