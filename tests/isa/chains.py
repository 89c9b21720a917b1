"""Seeded loops with branches, changes of EXEC and accesses to memory, which the JIT compiles into chains.

What they do varies from round to round, so code that is made for the first round has to give up in a later one.
"""

from sequences import SGPRS, VGPRS, Sequence

from cases import APART

LOADS = {"ubyte": 1, "sbyte": 1, "ushort": 1, "sshort": 1, "dword": 1, "dwordx2": 2, "dwordx3": 3, "dwordx4": 4}
LDS_READS = {"u8": 1, "i8": 1, "u16": 1, "i16": 1, "b32": 1, "b64": 2, "b96": 3, "b128": 4}
DWORDS = {name: count for name, count in LOADS.items() if "dword" in name}
MOST_NESTED = 3
SPARE_VGPRS = range(24, 64)


class Chain(Sequence):
    """s30 counts the rounds, the pairs from s24 on save EXEC, and v22 and v23 hold addresses."""

    COUNT = 8
    POLICIES = ("always", "repeated")

    def vgprs(self, count=1):
        first = self.source.choice(VGPRS[: len(VGPRS) - count + 1 : 1 if count == 1 else 2])
        return f"v[{first}:{first + count - 1}]"

    def dwords_in(self, lines):
        assembled = self.machine.assemble(lines)
        return sum(assembled[line][1].count(",") + 1 for line in lines) // 4

    def offsets(self, most):
        """Into v22."""
        even = ["v_lshrrev_b32 v22, 2, v20", "v_mul_u32_u24 v22, s31, v22", f"v_and_b32 v22, {2 * most - 1}, v22"]
        if self.source.random() < 0.5:
            # In place of a stride, this gives a pattern.
            even.insert(1, f"v_{self.source.choice(['and', 'and', 'xor'])}_b32 v22, {self.source.randrange(64)}, v22")
        # The pattern within 16 lanes stays, but those move apart.
        rows = ["v_lshrrev_b32 v22, 6, v20", "v_mul_u32_u24 v22, s31, v22", "v_and_b32 v23, 28, v20"]
        rows += ["v_lshl_add_u32 v22, v22, 2, v23"]
        return self.source.choice(
            [
                [f"s_lshr_b32 s31, s30, {self.source.choice([0, 2, 3])}", *rows],
                [f"s_mov_b32 s31, {self.source.choice([0, 1, 2, 4, 4, 8, 12, 16])}", *even],
                ["s_and_b32 s31, s30, 2", "s_lshl_b32 s31, s31, 1", *even],
                [f"v_and_b32 v22, {most - self.source.choice([1, 4, 4])}, {self.vgprs()}"],
            ]
        )

    def some(self, sizes, line):
        chosen = self.source.choices(list(sizes.items()), k=self.source.randrange(1, 4))
        return [line(name, self.vgprs(count), 4 * self.source.randrange(6)) for name, count in chosen]

    def global_loads(self):
        lines, address = self.offsets(1024), "v22, s[22:23]"
        if self.source.random() < 0.5:
            lines += ["v_mov_b32 v23, s23", "v_add_co_u32 v22, vcc, s22, v22", "v_addc_co_u32 v23, vcc, 0, v23, vcc"]
            # The buffers are not at the same addresses in every run.
            lines, address = [*lines, "s_mov_b64 vcc, 0"], "v[22:23], off"
            if self.source.random() < 0.3:
                return lines + self.some(LOADS, lambda name, to, at: f"flat_load_{name} {to}, v[22:23] offset:{at}")
        return lines + self.some(LOADS, lambda name, to, at: f"global_load_{name} {to}, {address} offset:{at}")

    def lds(self):
        """Some lanes go beyond its end."""
        lines = self.offsets(self.source.choice([1024, 1024, 4096]))
        lines += [f"ds_write_b32 v20, {self.vgprs()} offset:{256 * self.source.randrange(5)}"]
        lines += self.some(LDS_READS, lambda name, to, at: f"ds_read_{name} {to}, v22 offset:{at}")
        return [*lines, f"ds_read2_b32 {self.vgprs(2)}, v22 offset1:9"]

    def scratch(self):
        def access(name, data, at):
            address = self.source.choice(["off, off", "off, off", "v22, off"])
            load, store = f"scratch_load_{name} {data}, {address}", address.replace(",", f", {data},")
            return self.source.choice([load, f"scratch_store_{name} {store}"]) + f" offset:{at}"

        return self.offsets(32) + self.some(DWORDS, access) + self.arithmetic() + self.some(DWORDS, access)

    def flat_loads(self):
        """From LDS or scratch, or from each in turn."""
        first, second = self.source.choices(["src_shared_base", "src_private_base"], k=2)
        lines = [f"s_mov_b64 s[36:37], {first}", f"s_mov_b64 s[38:39], {second}", "s_bitcmp1_b32 s30, 1"]
        lines += ["s_cselect_b32 s37, s37, s39", *self.offsets(32), "v_mov_b32 v23, s37"]
        return lines + self.some(DWORDS, lambda name, to, at: f"flat_load_{name} {to}, v[22:23] offset:{at}")

    def pull(self):
        offset = self.source.choice([0, 0, 4, 130])
        return [*self.offsets(256), f"ds_bpermute_b32 {self.vgprs()}, v22, {self.vgprs()} offset:{offset}"]

    def crowd(self):
        """With more values at once than the host has registers."""
        name = self.source.choice(["v_xad_u32", "v_xad_u32", "v_fma_f32"])
        sums = [f"{name} v{at}, {self.vgprs()}, v{self.source.choice(SPARE_VGPRS)}, v{at}" for at in SPARE_VGPRS]
        ends = [f"v_xor_b32 v{at % len(VGPRS)}, v{at % len(VGPRS)}, v{at}" for at in SPARE_VGPRS]
        return [*self.offsets(4096), *sums, f"ds_read_b32 {self.vgprs()}, v22", *sums, *ends]

    def read_lane(self):
        to = f"s{self.source.choice(SGPRS)}, {self.vgprs()}"
        return [self.source.choice([f"v_readfirstlane_b32 {to}", f"v_readlane_b32 {to}, s30"])]

    def arithmetic(self):
        lines = [self.instruction() for _ in range(self.source.randrange(1, 5))]
        assembled = self.machine.assemble(lines)
        return [line for line in lines if line in assembled]

    def condition(self, depth):
        inside = self.block(depth + 1)
        if self.source.random() < 0.3:
            return ["s_bitcmp1_b32 s30, 0", f"s_cbranch_scc1 {self.dwords_in(inside)}", *inside]
        first, size = 24 + 2 * depth, self.machine.lanes
        saved, exec_mask = (f"s[{first}:{first + 1}]", "exec") if size == 64 else (f"s{first}", "exec_lo")
        bound = self.source.choice([self.vgprs(), "v20", "v20"])
        lines = [
            f"s_mul_i32 s31, s30, {self.source.choice([64, 64, 16, 24])}",
            "s_sub_u32 s31, s31, 1",
            f"v_cmp_{self.source.choice(['lt', 'gt'])}_u32 vcc, {'s31' if bound == 'v20' else self.vgprs()}, {bound}",
            f"s_and_saveexec_b{size} {saved}, vcc",
        ]
        lines += self.source.choice([[], [f"s_cbranch_execz {self.dwords_in(inside)}"]])
        return [*lines, *inside, f"s_or_b{size} {exec_mask}, {exec_mask}, {saved}"]

    def block(self, depth):
        parts = [self.arithmetic] * 2 + [self.global_loads, self.flat_loads, self.lds, self.scratch, self.read_lane]
        parts += [self.pull] + [self.crowd] * (depth < 2)
        parts += [lambda: self.condition(depth)] * 2 * (depth < MOST_NESTED)
        return [line for part in self.source.choices(parts, k=4 - depth) for line in part()]

    def body(self):
        lines = [*self.block(0), "s_sub_u32 s30, s30, 1", "s_cmp_lg_u32 s30, 0"]
        return ["s_mov_b32 s30, 4", *lines, f"s_cbranch_scc1 {-self.dwords_in(lines) - 1}"]


class Sums(Chain):
    """As in a matrix product, whose code the JIT rehearses. NaNs of many payloads meet in some lanes."""

    def with_nans(self, to):
        lane = 4 * self.source.randrange(4)
        nan = self.source.getrandbits(32) | 0x7F800001
        return [f"v_mov_b32 v23, {nan}", f"v_cmp_eq_u32 vcc, {lane}, v20", f"v_cndmask_b32 {to}, {to}, v23, vcc"]

    def block(self, depth):
        pick, sums = self.source.choice, [f"v{at}" for at in SPARE_VGPRS]
        lines = [f"ds_write_b32 v20, {self.vgprs()}", *(f"v_mov_b32 {one}, {self.vgprs()}" for one in sums)]
        for to in self.source.sample(sums, 12) + pick([[], ["v0", "v1", "v2", "v3"]]):
            lines += self.with_nans(to)
        lines += [*self.offsets(pick([64, 4096])), APART, *pick([[], ["ds_read_b32 v3, v22"]])]
        signs = pick([[""], [""], [""] * 30 + ["-"]])
        for one in sums * pick([1, 2]):
            factors = f"{pick(['', '-'])}v{self.source.randrange(4)}, v{self.source.randrange(4)}"
            lines.append(f"v_fma_f32 {one}, {factors}, {pick(signs)}{one}")
        return [*lines, APART, *(f"v_xad_u32 v{4 + at % 8}, v{4 + at % 8}, v20, v{at}" for at in SPARE_VGPRS)]


class Shuffles(Sums):
    """As in a sum across a wave, which the JIT makes a stretch of. In some rounds, other lanes may be named."""

    def lanes_named(self):
        """Into v22."""
        lane = self.source.choice(
            [["v_lshrrev_b32 v22, 2, v20"], ["v_mbcnt_lo_u32_b32 v22, -1, 0", "v_mbcnt_hi_u32_b32 v22, -1, v22"]]
        )
        distance = self.source.choice([1 << self.source.randrange(6)] * 12 + [3, "s30"])
        name = self.source.choice(["v_xor_b32", "v_xor_b32", "v_add_u32", "v_and_b32"])
        return [*lane, f"{name} v22, {distance}, v22", "v_lshlrev_b32 v22, 2, v22"]

    def step(self):
        total, pick = self.vgprs(), self.source.choice
        lines = [*self.lanes_named(), f"ds_bpermute_b32 v23, v22, {total} offset:{pick([0, 0, 4, 130])}"]
        lines += [f"{pick(['v_add_f32', 'v_add_f32', 'v_xor_b32'])} {total}, {total}, v23"]
        return [*lines, "s_add_u32 s8, s8, s30"]

    def block(self, depth):
        parts = [self.step] * 12 + [self.arithmetic] * 3 + [self.global_loads, self.read_lane]
        parts += [lambda: self.with_nans(self.vgprs())] * (self.edginess > 0) + [lambda: self.condition(depth)] * (
            depth == 0
        )
        return [line for part in self.source.choices(parts, k=10 - 6 * depth) for line in part()]


class Choices(Chain):
    """Between pairs of registers, a dword at a time. The two choices do not always belong together."""

    def pair(self):
        return self.source.choice(VGPRS[:8:2])

    def computed(self):
        to, left, right = (f"v[{first}:{first + 1}]" for first in (self.pair(), self.pair(), self.pair()))
        return [self.source.choice([f"v_add_f64 {to}, {left}, {right}", f"v_lshlrev_b64 {to}, 1, {left}"])]

    def tested(self):
        first = self.pair()
        classes = self.source.choice([0x260, 0x100, 8, self.source.getrandbits(10)])
        lines = [f"s_mov_b32 s31, {classes}", f"v_cmp_class_f64 vcc, v[{first}:{first + 1}], s31"]
        compared = [f"v_cmp_lt_u32 vcc, v{first}, v{self.pair()}"]
        mask = "s[36:37]" if self.machine.lanes == 64 else "s36"
        copied = [compared[0].replace("vcc", mask), f"s_mov_b32 s{self.source.choice([36, 37, 38, 38])}, s8"]
        copied += ["s_mov_b64 vcc, s[36:37]" if self.machine.lanes == 64 else "s_mov_b32 vcc_lo, s36"]
        return self.source.choice([lines, compared, copied, ["s_not_b32 vcc_lo, vcc_lo"], *[self.combined(mask)] * 2])

    def combined(self, mask):
        """A lane needs only its own flags for that, unless a shift has moved them."""
        pick, size = self.source.choice, self.machine.lanes
        lines = [f"v_cmp_lt_u32 {into}, v{self.pair()}, v{self.pair()}" for into in (mask, "vcc")]
        lines += [f"s_lshr_b{size} {mask}, {mask}, 1"] * (self.source.random() < 0.2)
        first, second = self.source.sample([mask, pick(["vcc", "vcc", "s[8:9]" if size == 64 else "s8", 21])], 2)
        name = pick(["and", "or", "xor", "andn2", "orn2", "nand", "nor", "xnor"])
        operands = f"vcc, {first}, {second}"
        return [*lines, f"s_{name}_b{size} {operands if size == 64 else operands.replace('vcc', 'vcc_lo')}"]

    def choice(self):
        pairs, lines = (self.pair(), self.pair(), self.pair()), []
        for half in self.source.sample([0, 1], 2):
            to, left, right = (first + (half ^ (self.source.random() < 0.1)) for first in pairs)
            lines += [f"v_cndmask_b32 v{to}, v{left}, v{right}, vcc"]
            lines += self.tested() * (self.source.random() < 0.1)
        return lines

    def block(self, depth):
        parts = [self.computed] * 5 + [self.tested, self.choice] * 3 + [lambda: self.condition(depth)] * (depth == 0)
        return [line for part in self.source.choices(parts, k=20 - 10 * depth) for line in part()]
