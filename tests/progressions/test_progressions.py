"""Seeded chains of address arithmetic, which the emulator runs for one lane, against a model of every lane."""

import os
import random
import tempfile
import unittest
from contextlib import contextmanager
from pathlib import Path

from harness import JIT_SIMD, WAVEKILN, build, in_parallel, jit_in_turn, launch_at_each_level, run

WORD = 2**32
VGPRS = range(4, 14)
SGPRS = range(20, 26)
ITEMS = 128
TABLE = 1024
CHAINS = 40
# Each is at an edge for some lanes and not for others.
EDGES = [0, 1, 4, 63, 64, 100, 0x3FF, 0x1000, 2**31 - 70, 2**31 - 64, 2**31, WORD - 300, WORD - 64, WORD - 1]


def signed(value):
    return value - WORD if value >= 2**31 else value


# The letters stand for operands: a VGPR, a VGPR pair, any source, a scalar pair, and a small constant.
NARROW = {
    "v_mov_b32": ("x", lambda a: a),
    "v_add_u32": ("xv", lambda a, b: a + b),
    "v_sub_u32": ("vx", lambda a, b: a - b),
    "v_subrev_u32": ("xv", lambda a, b: b - a),
    "v_add3_u32": ("vxv", lambda a, b, c: a + b + c),
    "v_lshl_add_u32": ("vcx", lambda a, b, c: (a << b) + c),
    "v_add_lshl_u32": ("vxc", lambda a, b, c: (a + b) << c),
    "v_mul_lo_u32": ("vx", lambda a, b: a * b),
    "v_and_b32": ("xv", lambda a, b: a & b),
    "v_or_b32": ("xv", lambda a, b: a | b),
    "v_xor_b32": ("xv", lambda a, b: a ^ b),
    "v_lshl_or_b32": ("xcv", lambda a, b, c: a << b | c),
    "v_lshlrev_b32": ("xv", lambda a, b: b << a % 32),
    "v_lshrrev_b32": ("xv", lambda a, b: b >> a % 32),
    "v_ashrrev_i32": ("xv", lambda a, b: signed(b) >> a % 32),
}
WIDE = {
    "v_lshlrev_b64": ("xV", lambda a, b: b << a % 64),
    "v_mad_u64_u32": ("vxV", lambda a, b, c: a * b + c),
    "v_mad_i64_i32": ("vxV", lambda a, b, c: signed(a) * signed(b) + c),
    "v_lshl_add_u64": ("VcS", lambda a, b, c: (a << b) + c),
}
DUAL = {
    "v_dual_add_nc_u32": lambda a, b: a + b,
    "v_dual_lshlrev_b32": lambda a, b: b << a % 32,
    "v_dual_and_b32": lambda a, b: a & b,
}
COMPARISONS = {
    "v_cmp_gt_u32": lambda a, b: a > b,
    "v_cmp_le_i32": lambda a, b: signed(a) <= signed(b),
    "v_cmp_eq_u32": lambda a, b: a == b,
}


class Chain:
    """Writes instructions, each with a function that does it to one lane's registers."""

    def __init__(self, seed, target):
        self.random, self.target = random.Random(seed), target
        self.is_rdna = target == "gfx1100"
        self.vcc, self.exec, self.mask = ("vcc_lo", "exec_lo", "b32") if self.is_rdna else ("vcc", "exec", "b64")
        self.scalars = {number: self.random.choice(EDGES) for number in SGPRS}
        self.lines = []

    def operand(self, kind):
        if kind == "x":
            kind = self.random.choice("vscc")
        if kind == "c":
            value = self.random.randrange(5)
            return str(value), lambda _: value
        number = self.random.choice((VGPRS if kind in "vV" else SGPRS)[:: 2 if kind.isupper() else 1])
        file = kind.lower()

        def read(lane, offset=0):
            return (lane if file == "v" else self.scalars)[number + offset]

        if kind.isupper():
            return f"{file}[{number}:{number + 1}]", lambda lane: read(lane) + read(lane, 1) * WORD
        return f"{file}{number}", read

    def arithmetic(self):
        names = [*NARROW, *(name for name in WIDE if name != "v_lshl_add_u64" or self.target == "gfx942")]
        name = self.random.choice(names)
        kinds, function = (NARROW | WIDE)[name]
        texts, readers = zip(*map(self.operand, kinds), strict=True)
        to = self.random.choice(VGPRS[:: 2 if name in WIDE else 1])
        carry = [("s30" if self.is_rdna else "s[30:31]")] if "mad" in name else []
        spelt = name.replace("_u32", "_nc_u32") if self.is_rdna and name[2:-4] in ("add", "sub", "subrev") else name
        self.lines.append(f"{spelt} " + ", ".join([f"v[{to}:{to + (name in WIDE)}]", *carry, *texts]))

        def apply(lane):
            value = function(*(read(lane) for read in readers))
            for dword in range(1 + (name in WIDE)):
                lane[to + dword] = value // WORD**dword % WORD

        return apply

    def wide_addition(self):
        (text, read), to, other = self.operand("x"), self.random.choice(VGPRS[::2]), self.random.choice(VGPRS[::2])
        with_carry = "v_add_co_ci_u32" if self.is_rdna else "v_addc_co_u32"
        self.lines += [
            f"v_add_co_u32 v{to}, {self.vcc}, {text}, v{other}",
            f"{with_carry} v{to + 1}, {self.vcc}, 0, v{other + 1}, {self.vcc}",
        ]

        def apply(lane):
            lane[to + 1], lane[to] = divmod((read(lane) + lane[other] + lane[other + 1] * WORD) % WORD**2, WORD)

        return apply

    def borrow(self):
        (left, read_left), (right, read_right) = self.operand("x"), self.operand("v")
        difference, flag = self.random.sample(VGPRS, 2)
        self.lines += [
            f"v_sub_co_u32 v{difference}, {self.vcc}, {left}, {right}",
            f"v_cndmask_b32 v{flag}, 0, 1, {self.vcc}",
        ]

        def apply(lane):
            value = read_left(lane) - read_right(lane)
            lane.update({difference: value % WORD, flag: int(value < 0)})

        return apply

    def load(self):
        """From a table that holds its own indices."""
        index, to = self.random.choice(VGPRS), self.random.choice(VGPRS)
        self.lines += [
            f"v_and_b32 v{to}, {TABLE - 1}, v{index}",
            f"v_lshlrev_b32 v{to}, 2, v{to}",
            f"global_load_dword v{to}, v{to}, s[18:19]",
            "s_waitcnt vmcnt(0)",
        ]
        return lambda lane: lane.update({to: lane[index] % TABLE})

    def dual(self):
        """Both halves read before either writes. Their registers have to be in different banks."""
        if not self.is_rdna:
            return self.arithmetic()
        to = [self.random.choice(VGPRS[::2]), self.random.choice(VGPRS[1::2])]
        sources = [self.random.choice(VGPRS[::2]), self.random.choice(VGPRS[1::2])]
        self.random.shuffle(sources)
        name, (text, read) = self.random.choice(list(DUAL)), self.operand(self.random.choice("sc"))
        moved = self.random.choice([f"v{sources[0]}", "3"])
        self.lines.append(f"v_dual_mov_b32 v{to[0]}, {moved} :: {name} v{to[1]}, {text}, v{sources[1]}")

        def apply(lane):
            first = 3 if moved == "3" else lane[sources[0]]
            lane.update({to[0]: first, to[1]: DUAL[name](read(lane), lane[sources[1]]) % WORD})

        return apply

    def swap(self):
        a, b = self.random.sample(VGPRS, 2)
        self.lines.append(f"v_swap_b32 v{a}, v{b}")
        return lambda lane: lane.update({a: lane[b], b: lane[a]})

    def condition(self):
        name = self.random.choice(list(COMPARISONS))
        (left, read_left), (right, read_right) = self.operand("x"), self.operand("v")
        saved = "s32" if self.is_rdna else "s[32:33]"
        self.lines += [f"{name} {self.vcc}, {left}, {right}", f"s_and_saveexec_{self.mask} {saved}, {self.vcc}"]
        self.lines.append("s_cbranch_execz 2f")
        body = self.block(2, [])
        self.lines += ["2:", f"s_mov_{self.mask} {self.exec}, {saved}"]
        return lambda lane: COMPARISONS[name](read_left(lane), read_right(lane)) and body(lane)

    def loop(self):
        self.lines += ["s_mov_b32 s34, 5", "1:"]
        body = self.block(3, [self.condition])
        self.lines += ["s_sub_u32 s34, s34, 1", "s_cmp_lg_u32 s34, 0", "s_cbranch_scc1 1b"]
        return lambda lane: [body(lane) for _ in range(5)]

    def block(self, length, nested):
        makers = [self.arithmetic] * 8 + [self.wide_addition] * 2 + [self.borrow, self.load, self.swap, *nested]
        makers += [self.dual] * 3
        steps = [self.random.choice(makers)() for _ in range(length)]
        return lambda lane: [step(lane) for step in steps]

    def whole(self):
        """Gives the words that the lines store."""
        self.lines += [f"s_mov_b32 s{number}, {value}" for number, value in self.scalars.items()]
        # The even registers count up from a scalar, and the odd ones hold it.
        starts = {number: self.random.choice(SGPRS) if self.random.random() < 0.4 else None for number in VGPRS}
        for number, scalar in starts.items():
            start = "0" if scalar is None else f"s{scalar}"
            self.lines.append(
                f"v_mov_b32 v{number}, {start}" if number % 2 else f"v_add3_u32 v{number}, {start}, v0, 0"
            )
        body = self.block(self.random.randrange(2, 9), [self.condition, self.loop])
        lanes = [
            {
                number: (self.scalars.get(scalar, 0) + (0 if number % 2 else item)) % WORD
                for number, scalar in starts.items()
            }
            for item in range(ITEMS)
        ]
        for lane in lanes:
            body(lane)
        for number in VGPRS:
            self.lines += [f"global_store_dword v1, v{number}, s[16:17]", "v_add3_u32 v1, v1, s35, 0"]
        return [lane[number] for number in VGPRS for lane in lanes]


def kernel(chains, target):
    """Each workgroup runs one chain."""
    lines = ["s_load_dwordx4 s[16:19], s[0:1], 0", "s_waitcnt lgkmcnt(0)", f"s_mov_b32 s35, {4 * ITEMS}"]
    lines += [f"s_mul_i32 s34, s2, {4 * ITEMS * len(VGPRS)}", "v_lshl_add_u32 v1, v0, 2, s34"]
    # What an earlier workgroup left in these would move the stores. It ends the progression of v1.
    lines += [f"v_or_b32 v1, v{number}, v1" for number in VGPRS if target == "gfx906"]
    for number, chain in enumerate(chains):
        lines += [f"s_cmp_eq_u32 s2, {number}", "s_cbranch_scc0 3f", *chain.lines, "s_endpgm", "3:"]
    return lines


@contextmanager
def built(lines, target):
    directives = {"gfx942": ".amdhsa_accum_offset 16", "gfx1100": ".amdhsa_wavefront_size32 1"}.get(target, "")
    lanes = 32 if target == "gfx1100" else 64
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "k.s"
        source.write_text(ASSEMBLY.format(code="\n".join(lines), directives=directives, lanes=lanes))
        yield build(source, target, "--no-check")


ASSEMBLY = """.text
.globl k
.p2align 8
.type k,@function
k:
{code}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 16
  .amdhsa_next_free_sgpr 100
  {directives}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 1]
amdhsa.kernels:
  - {{.name: k, .symbol: k.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .wavefront_size: {lanes}, .sgpr_count: 104, .vgpr_count: 16,
     .max_flat_workgroup_size: 128,
     .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}},
             {{.offset: 8, .size: 8, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
"""


class Progressions(unittest.TestCase):
    def check(self, case):
        target, seed = case
        chains = [Chain(seed * CHAINS + number, target) for number in range(CHAINS)]
        expected = [chain.whole() for chain in chains]
        size = len(expected[0])
        with built(kernel(chains, target), target) as code:
            arguments = [f"u32[{CHAINS * size}]", f"u32[{TABLE}]:iota"]
            for level, words in launch_at_each_level(code, target, CHAINS, ITEMS, arguments, 0, jit_in_turn(seed)):
                for number, chain in enumerate(chains):
                    is_right = list(words[number * size :][:size]) == expected[number]
                    self.assertTrue(is_right, "\n".join([level, *chain.lines]))

    def test_a_row_that_only_deoptimising_writes_is_cleared_for_the_next_workgroup(self):
        lines = [
            "s_load_dwordx2 s[16:17], s[0:1], 0",
            "s_waitcnt lgkmcnt(0)",
            "v_lshlrev_b32 v1, 2, v0",
            "v_xor_b32 v2, 0, v5",
            "global_atomic_or v1, v2, s[16:17]",
            "v_add_u32 v5, 7, v0",
            "s_mov_b64 exec, 1",
            "v_add_u32 v6, 1, v0",
        ]
        self.check_that_it_finds_zeros(lines)

    def test_scalar_registers_are_cleared_for_the_next_workgroup(self):
        for name in ("s5", "s20", "s39", "s97", "vcc_hi", "m0"):
            lines = ["s_load_dwordx2 s[0:1], s[0:1], 0", "s_waitcnt lgkmcnt(0)", "v_lshlrev_b32 v1, 2, v0"]
            lines += [f"v_mov_b32 v2, {name}", "global_atomic_or v1, v2, s[0:1]", f"s_mov_b32 {name}, 9"]
            with self.subTest(name):
                self.check_that_it_finds_zeros(lines)

    def check_that_it_finds_zeros(self, lines):
        with built(lines, "gfx906") as code:
            for level, words in launch_at_each_level(code, "gfx906", 1000, ITEMS, [f"u32[{ITEMS}]", "null"], 0):
                self.assertEqual(list(words), [0] * ITEMS, level)

    def check_store(self, case):
        """The first round's bytes are loaded again at once. The second adds the lowest of them to each dword."""
        target, name, size = case
        dwords = range((size + 3) // 4)
        lines = ["s_load_dwordx2 s[16:17], s[0:1], 0", "s_waitcnt lgkmcnt(0)", f"v_mul_lo_u32 v1, v0, {size}"]
        lines += ["v_mov_b32 v3, 0", "v_mul_u32_u24 v2, v0, v0"]
        for _ in range(2):
            for at in dwords:
                lines += [f"v_mul_u32_u24 v{4 + at}, {997 + at}, v2", f"v_add3_u32 v{4 + at}, v{4 + at}, v3, 1"]
            lines += [f"global_store_{name} v1, v[4:{4 + dwords[-1]}], s[16:17] offset:16"]
            lines += ["global_load_ubyte v3, v1, s[16:17] offset:16", "s_waitcnt vmcnt(0)"]

        def stored_by(item):
            first = [item * item * (997 + at) + 1 for at in dwords]
            return b"".join((dword + first[0] % 256).to_bytes(4, "little") for dword in first)[:size]

        expected = bytes(16) + b"".join(map(stored_by, range(ITEMS))) + bytes(16)
        with built(lines, target) as code:
            for level, words in launch_at_each_level(code, target, 1, ITEMS, [f"u32[{len(expected) // 4}]", "null"], 0):
                self.assertEqual(words.tobytes(), expected, level)

    def test_neighbouring_lanes_store_side_by_side(self):
        sizes = {"byte": 1, "short": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}
        cases = [(target, *size) for target in ("gfx906", "gfx1100") for size in sizes.items()]
        in_parallel(self, self.check_store, cases)

    def test_compiled_code_does_not_store_to_what_is_read_only(self):
        lines = ["s_getpc_b64 s[16:17]", "v_lshlrev_b32 v1, 2, v0", "global_store_dword v1, v1, s[16:17]"]
        with built([*lines, *["s_nop 0"] * 64], "gfx906") as code:
            launch = [WAVEKILN, "launch", code, "--grid", 1, "--block", 64, "--arg", "null", "--arg", "null"]
            for simd in JIT_SIMD:
                with self.assertRaisesRegex(AssertionError, "read-only"):
                    run(*launch, "--device", "emu:gfx906", WAVEKILN_EMU_SIMD=simd, WAVEKILN_EMU_JIT="always")

    def test_chains(self):
        seeds = range(*map(int, os.environ.get("SEEDS", "0:15").split(":")))
        in_parallel(self, self.check, [(target, seed) for target in ("gfx906", "gfx942", "gfx1100") for seed in seeds])


if __name__ == "__main__":
    unittest.main()
