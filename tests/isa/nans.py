"""Seeded ways for a NaN to be dropped, or for its bits to reach a result.

The JIT's subtraction gives a NaN another sign than the interpreter's does, so it has to notice the second kind.
"""

from sequences import Sequence

# X is the value, T is spare, and each ends with a new X.
STEPS = [
    "v_cmp_o_f32 vcc, X, X; v_cndmask_b32 X, v2, X, vcc",
    "v_cmp_u_f32 vcc, X, X; v_cndmask_b32 X, v2, X, vcc",
    "v_cmp_lt_f32 vcc, 0, X; v_cndmask_b32 X, v2, X, vcc",
    "v_cmp_lt_u32 vcc, v2, v3; v_cndmask_b32 X, X, v3, vcc",
    "v_cmp_lt_i32 vcc, 0, X; v_cndmask_b32 X, v2, v3, vcc",
    "v_cmp_gt_u32 vcc, 0x7fffffff, X; v_cndmask_b32 X, v2, v3, vcc",
    "v_and_b32 T, 0x7fffffff, X; v_cmp_lt_u32 vcc, 0x7f800000, T; v_cndmask_b32 X, X, v3, vcc",
    "v_and_b32 T, 0x7fffffff, X; v_cmp_lt_u32 vcc, 0x7fe00000, T; v_cndmask_b32 X, v2, v3, vcc",
    "v_cmp_class_f32 vcc, X, 3; v_cndmask_b32 X, X, v3, vcc",
    "v_and_b32 X, 0xbfffffff, X",
    "v_or_b32 X, 0x400001, X",
    "v_lshrrev_b32 X, 2, X",
    "v_mul_f32 X, X, v3",
    "v_add_f32 X, v1, X",
    "v_max_f32 X, X, v2",
    "v_sqrt_f32 X, X",
    "v_exp_f32 X, X",
    "v_rndne_f32 X, X",
    "v_cvt_i32_f32 X, X",
    "v_cvt_f64_f32 v[24:25], X; v_cmp_o_f32 vcc, X, X; v_cndmask_b32 X, 0, v25, vcc",
    "v_cvt_f64_f32 v[24:25], X; v_cmp_lt_u32 vcc, v2, v3; v_cndmask_b32 X, 0, v25, vcc",
]


class Nans(Sequence):
    COUNT = 60

    def body(self):
        """v0 and v1 are NaNs in some lanes, each with its own payload."""
        source, lines = self.source, []
        for number in (0, 1):
            lines += [f"v_and_b32 v22, {source.choice([4, 8, 28])}, v20", "v_cmp_eq_u32 vcc, 0, v22"]
            lines += [f"v_or_b32 v22, 0x7fc00000, v{number}", f"v_cndmask_b32 v{number}, v{number}, v22, vcc"]
        steps = [source.choice(["v_sub_f32 X, v2, v0", "v_sub_f32 X, v2, v0", "v_mul_f32 X, v0, v1"])]
        steps += [step for text in source.choices(STEPS, k=source.randrange(1, 6)) for step in text.split("; ")]
        lines += [step.replace("X", "v4").replace("T", "v23") for step in steps]
        return [*lines, "s_mov_b64 vcc, 0"]
