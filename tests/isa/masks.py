"""Seeded loops that change EXEC in any way, between writes and reads of a few VGPRs that nothing else reads.

The JIT does not keep the lanes of those, or of the masks, that it takes to be dead.
"""

from chains import SPARE_VGPRS, Chain
from sequences import VGPRS


class Masks(Chain):
    def lines(self, first_row):
        # A VGPR that one sequence exposed would be live in all those before it.
        first = SPARE_VGPRS.start + first_row // (len(VGPRS) + 1) * 4
        self.temporaries = [f"v{number}" for number in range(first, first + 4)]
        wide = self.machine.lanes == 64
        self.exec, self.vcc = ("exec", "vcc") if wide else ("exec_lo", "vcc_lo")
        self.saved = [f"s[{at}:{at + 1}]" if wide else f"s{at}" for at in (24, 26, 28)]
        return super().lines(first_row)

    def write(self):
        return [f"v_xad_u32 {self.source.choice(self.temporaries)}, {self.vgprs()}, s30, v20"]

    def read(self):
        into = self.vgprs()
        return [f"v_xad_u32 {into}, {into}, v20, {self.source.choice(self.temporaries)}"]

    def choose(self):
        into = self.vgprs()
        return [f"v_cndmask_b32 {into}, {into}, v20, {self.source.choice(self.saved)}"]

    def compare(self):
        name = self.source.choice(["v_cmp_lt_u32 vcc,", "v_cmpx_lt_u32 vcc,"])
        lines = [f"v_lshlrev_b32 v22, 20, {self.vgprs()}", f"{name} {self.source.getrandbits(31)}, v22"]
        return lines if self.machine.lanes == 64 else [lines[0], lines[1].replace("x_lt_u32 vcc,", "x_lt_u32")]

    def combine(self):
        pick, size = self.source.choice, self.machine.lanes
        masks = [*self.saved, self.vcc, self.exec, self.exec]
        name = pick(["and", "or", "or", "xor", "andn2"] * 8 + ["orn2"])
        return pick(
            [
                [f"s_{name}_b{size} {pick(masks)}, {pick(masks)}, {pick(masks)}"],
                [f"s_{pick([name, name, 'andn1'])}_saveexec_b{size} {pick(self.saved)}, {pick(masks)}"],
                [f"s_mov_b{size} {pick(masks)}, {pick([*masks, 0] * 4 + [85])}"],
                ["s_bitcmp1_b32 s30, 0", f"s_cselect_b{size} {pick(masks)}, {pick(masks)}, {pick(masks)}"],
                [f"s_or_b{size} {self.exec}, {self.exec}, {pick(self.saved)}"],
                [f"s_{pick(['and', 'andn2'])}_b{size} {pick(self.saved)}, {pick(self.saved)}, {self.exec}"],
                [f"s_or_b{size} {pick(self.saved)}, {pick(masks)}, {pick(masks)}", "s_addc_u32 s8, s8, s8"],
                [f"s_xor_b32 s{pick([24, 25, 26])}, s{pick([25, 27, 28])}, s28"] * (self.source.random() < 0.1),
            ]
        )

    def skip(self, depth):
        inside = self.block(depth + 1)
        test = self.source.choice(["execz", "execnz", "vccz", "vccnz"])
        return [f"s_cbranch_{test} {self.dwords_in(inside)}", *inside]

    def block(self, depth):
        parts = (
            [self.write, self.read, self.combine] * 3
            + [self.choose, self.compare]
            + [lambda: self.skip(depth)] * (depth < 2)
        )
        return [line for part in self.source.choices(parts, k=24 >> 2 * depth) for line in part()]

    def body(self):
        size = self.machine.lanes
        lines = [f"v_mov_b32 {name}, {self.vgprs()}" for name in self.temporaries]
        for saved in self.saved:
            lines += [f"v_cmp_ne_u32 vcc, {4 * self.source.randrange(32)}, v20", f"s_mov_b{size} {saved}, {self.vcc}"]
        return lines + super().body()
