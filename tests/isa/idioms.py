"""The runs of instructions with which compilers take roots and divide, and runs that are nearly those.

A capital letter stands for a number's registers, and FLAGS for a mask's.
"""

import re
import struct

from sequences import Sequence

ROOT = """
    v_rsq_f64 A, X
    v_mul_f64 B, X, A
    v_mul_f64 A, A, 0.5
    v_fma_f64 C, -A, B, 0.5
    v_fma_f64 B, B, C, B
    v_fma_f64 A, A, C, A
    v_fma_f64 C, -B, B, X
    v_fma_f64 B, C, A, B
    v_fma_f64 C, -B, B, X
    v_fma_f64 R, C, A, B
"""
# K and M are for single registers. The number is scaled in place, so nothing is left of it.
SCALED_ROOT = f"""
    s_mov_b32 s38, 0
    s_mov_b32 s39, 0x10000000
    v_cmp_gt_f64 vcc, s[38:39], X
    v_mov_b32 K, 0x100
    v_cndmask_b32 K, 0, K, vcc
    v_ldexp_f64 X, X, K
    v_mov_b32 M, 0xffffff80
    v_cndmask_b32 M, 0, M, vcc{ROOT}    v_ldexp_f64 R, R, M
    CLASSES
    v_cndmask_b32 v4, v4, v0, vcc
    v_cndmask_b32 v5, v5, v1, vcc
"""
# A NaN goes through integer additions here.
NARROW_ROOT = """
    v_sqrt_f32 A, X
    v_add_u32 B, -1, A
    v_fma_f32 C, -B, A, X
    v_cmp_ge_f32 vcc, 0, C
    v_cndmask_b32 B, A, B, vcc
    v_mul_f32 C, 0.5, B
    v_cmp_gt_f32 vcc, 0.5, X
    v_cndmask_b32 B, B, C, vcc
    v_sub_f32 R, Y, B
"""
WIDE_DIVISION = """
    v_div_scale_f64 D, FLAGS, Y, Y, X
    v_rcp_f64 A, D
    v_div_scale_f64 N, FLAGS, X, Y, X
    v_fma_f64 B, -D, A, 1.0
    v_fma_f64 A, A, B, A
    v_fma_f64 B, -D, A, 1.0
    v_fma_f64 A, A, B, A
    v_mul_f64 B, N, A
    v_fma_f64 C, -D, B, N
    s_mov_MASK vcc, FLAGS
    v_div_fmas_f64 C, C, A, B
    v_div_fixup_f64 R, C, Y, X
"""
DIVISION = """
    v_div_scale_f32 D, FLAGS, Y, Y, X
    v_rcp_f32 A, D
    v_div_scale_f32 N, FLAGS, X, Y, X
    v_fma_f32 B, -D, A, 1.0
    v_fma_f32 A, B, A, A
    v_mul_f32 B, N, A
    v_fma_f32 C, -D, B, N
    v_fma_f32 B, C, A, B
    v_fma_f32 C, -D, B, N
    s_mov_MASK vcc, FLAGS
    v_div_fmas_f32 C, C, A, B
    v_div_fixup_f32 R, C, Y, X
"""
# For these, a careless short form would not give what the run does.
INEXACT = {
    ROOT: ("0x1.8p-990", "0x0p0"),
    SCALED_ROOT: ("0x1.8p-1060", "0x0p0"),
    NARROW_ROOT: ("-0x1p0", "0x1p0"),
    DIVISION: ("0x1.26157ap-103", "0x1.fffc6ep-53"),
    WIDE_DIVISION: ("0x1.9a1151d92287ep-338", "0x1.ffffffffc3533p+684"),
}
NEAR_MISSES = [("0x10000000", "0x50000000"), ("K, 0x100", "K, 0x80"), ("0xffffff80", "0xffffff81")]
NEAR_MISSES += [("0x260", "0x360"), ("v5, v1", "v5, v0"), ("v4, v4, v0", "v4, v0, v4")]
EXTREME_POWERS = {32: [-200, -130, -90, 100, 200], 64: [-2000, -1000, -960, -900, 900, 1100, 2000]}


class Idioms(Sequence):
    """X is in v0 on, Y in v2 and the result in v4. The other registers may be stored or not."""

    COUNT = 45

    def inputs(self, idiom, bits):
        source, lines = self.source, []
        if source.random() < 0.25:
            values = struct.pack("<dd" if bits == 64 else "<f4xf4x", *map(float.fromhex, INEXACT[idiom]))
            return [f"v_mov_b32 v{at}, {dword}" for at, dword in enumerate(struct.unpack("<4I", values))]
        if idiom in (ROOT, SCALED_ROOT) and source.random() < 0.9:
            lines += ["v_and_b32 v1, 0x7fffffff, v1"]
        if source.random() < 0.4:
            lines += ["v_cmp_lt_u32 vcc, v8, v9", "v_cndmask_b32 v0, 0, v0, vcc", "v_cndmask_b32 v1, 0, v1, vcc"]
        for number in "XY":
            if source.random() < 0.2:
                power = source.choice(EXTREME_POWERS[bits])
                lines += [f"s_mov_b32 s31, {power}", f"v_ldexp_f{bits} {number}, {number}, s31"]
        return lines

    def with_factors_changed(self, line):
        """In ways that make no difference."""
        name, to, *operands = line.replace(",", "").split()
        if re.search("mul|fma", name):
            if self.source.random() < 0.3:
                operands[:2] = (("-" + factor).replace("--", "") for factor in operands[:2])
            operands[:2] = self.source.sample(operands[:2], 2)
        return f"{name} {', '.join([to, *operands])}"

    def spoilt(self, line):
        old = self.source.choice(list(re.finditer(r"-?\b([A-Z]|\d\.\d)\b", line)))
        is_source = "," in line[: old.start()]
        new = self.source.choice([*"ABCXY", *["-A", "-B", "-X", "-Y", "2.0"] * is_source])
        return line[: old.start()] + new + line[old.end() :]

    def choice(self):
        """Between the result, which may be a NaN, and something else."""
        test = self.source.choice(["v_cmp_lt_u32 vcc, v8, v9", "v_cmp_ge_u32 vcc, v8, v9", "v_cmp_o_f32 vcc, v4, v5"])
        first, second = self.source.sample([0, 4], 2)
        return [test, *(f"v_cndmask_b32 v{4 + at}, v{first + at}, v{second + at}, vcc" for at in (0, 1))]

    def body(self):
        source = self.source
        idiom = source.choice([ROOT, SCALED_ROOT, NARROW_ROOT, DIVISION, WIDE_DIVISION])
        bits = 32 if idiom in (NARROW_ROOT, DIVISION) else 64
        unit, mask = source.choice([("s", "s31"), ("v", "v23")])
        text = idiom.replace("CLASSES", f"{unit}_mov_b32 {mask}, 0x260\nv_cmp_class_f64 vcc, X, {mask}")
        if idiom == SCALED_ROOT and source.random() < 0.3:
            text = text.replace(*source.choice(NEAR_MISSES))
        steps = [self.with_factors_changed(line) for line in text.strip().splitlines()]
        if source.random() < 0.15:
            steps = ["v_cmp_lt_u32 vcc, v8, v9" if step.startswith("s_mov_MASK") else step for step in steps]
        elif source.random() < 0.4:
            at = source.choice(
                [at for at, step in enumerate(steps) if re.match(r"v_(?!mov|cnd|cmp|ldexp|add_u)", step)]
            )
            steps[at] = self.spoilt(steps[at])
        # A spoilt step may read these before any other has written them.
        lines = [*self.inputs(idiom, bits), *(f"v_add_f{bits} {number}, X, Y" for number in "ABC"), *steps]
        for _ in range(source.choice([0, 0, 0, 1, 1, 2, 4])):
            lines += self.choice()
        lines += ["s_mov_MASK vcc, 0"] * (source.random() < 0.8)

        firsts = zip("XYRABCDN", [0, 2, 4, *source.sample([6, 10, *range(24, 60, 2)], 5)], strict=True)
        names = {name: f"v[{first}:{first + 1}]" if bits == 64 else f"v{first}" for name, first in firsts}
        names |= {
            "K": "v22",
            "M": "v61",
            "MASK": f"b{self.machine.lanes}",
            "FLAGS": "s[36:37]" if self.machine.lanes == 64 else "s36",
        }
        lines = [re.sub("[A-Z]+", lambda name: names[name[0]], line) for line in lines]
        return lines if self.machine.lanes == 64 else [line.replace("32 vcc,", "32 vcc_lo,") for line in lines]
