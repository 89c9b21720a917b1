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
# For these, the short form would not give what the run does.
INEXACT = {
    ROOT: ("0x1.8p-990", "0x0p0"),
    DIVISION: ("0x1.26157ap-103", "0x1.fffc6ep-53"),
    WIDE_DIVISION: ("0x1.9a1151d92287ep-338", "0x1.ffffffffc3533p+684"),
}
EXTREME_POWERS = {32: [-200, -130, -90, 100, 200], 64: [-2000, -1000, -960, -900, 900, 1100, 2000]}


class Idioms(Sequence):
    """X is in v0 on, Y in v2 and the result in v4. The other registers may be stored or not."""

    def inputs(self, idiom, bits):
        source, lines = self.source, []
        if source.random() < 0.25:
            values = struct.pack("<dd" if bits == 64 else "<f4xf4x", *map(float.fromhex, INEXACT[idiom]))
            return [f"v_mov_b32 v{at}, {dword}" for at, dword in enumerate(struct.unpack("<4I", values))]
        if idiom == ROOT and source.random() < 0.9:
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
        test = self.source.choice(["v_cmp_lt_u32 vcc, v8, v9", "v_cmp_ge_u32 vcc, v8, v9"])
        first, second = self.source.sample([0, 4], 2)
        return [test, *(f"v_cndmask_b32 v{4 + at}, v{first + at}, v{second + at}, vcc" for at in (0, 1))]

    def body(self):
        source = self.source
        idiom = source.choice([ROOT, DIVISION, WIDE_DIVISION])
        bits = 32 if idiom == DIVISION else 64
        steps = [self.with_factors_changed(line) for line in idiom.strip().splitlines()]
        if source.random() < 0.15:
            steps = ["v_cmp_lt_u32 vcc, v8, v9" if step.startswith("s_mov") else step for step in steps]
        elif source.random() < 0.4:
            at = source.choice([at for at, step in enumerate(steps) if step.startswith("v_")])
            steps[at] = self.spoilt(steps[at])
        # A spoilt step may read these before any other has written them.
        lines = [*self.inputs(idiom, bits), *(f"v_add_f{bits} {number}, X, Y" for number in "ABC"), *steps]
        lines += self.choice() * (source.random() < 0.4) + ["s_mov_MASK vcc, 0"] * (source.random() < 0.8)

        firsts = zip("XYRABCDN", [0, 2, 4, *source.sample([6, 10, *range(24, 60, 2)], 5)], strict=True)
        names = {name: f"v[{first}:{first + 1}]" if bits == 64 else f"v{first}" for name, first in firsts}
        names |= {"MASK": f"b{self.machine.lanes}", "FLAGS": "s[36:37]" if self.machine.lanes == 64 else "s36"}
        lines = [re.sub("[A-Z]+", lambda name: names[name[0]], line) for line in lines]
        return lines if self.machine.lanes == 64 else [line.replace("32 vcc,", "32 vcc_lo,") for line in lines]
