"""Seeded branches and loops as compilers write them, which the JIT runs in narrow groups.

Most sequences also have a *trap*: code that would give a group another result than it gives the whole wave.
"""

from chains import Chain

from cases import APART

MOST_NESTED = 3


class Branches(Chain):
    """Each depth has three masks from s40 on, a counter from s60 on, and another from v24 on."""

    COUNT = 10
    POLICIES = ("narrow",)

    def mask(self, first):
        return f"s[{first}:{first + 1}]" if self.machine.lanes == 64 else f"s{first}"

    def scalar(self, name, *operands):
        return f"s_{name}_b{self.machine.lanes} {', '.join(map(str, operands))}"

    def test(self, into):
        """It often holds for all the lanes of one group, and for none of another."""
        pick = self.source.choice
        if self.source.random() < 0.7:
            bound = self.source.randrange(4 * self.machine.lanes)
            return [f"v_mov_b32 v22, {bound}", f"v_cmp_{pick(['lt', 'gt'])}_u32 {into}, v22, v20"]
        bits = f"v_and_b32 v22, {pick([0x10, 0x310])}, {self.vgprs()}"
        return [bits, f"v_cmp_{pick(['eq', 'ne'])}_u32 {into}, 0, v22"]

    def mix(self, value):
        into = self.vgprs()
        return [f"v_xad_u32 {into}, {into}, {value}, v20"]

    def mix_mask(self, mask):
        return [f"v_cndmask_b32 v23, 3, 57, {mask}", *self.mix("v23")]

    def work(self):
        pick = self.source.choice
        to, left, right = (pick([0, 2, 4, 6]) for _ in range(3))
        masks = [self.given, self.mask(10)]
        pairs = ", ".join(f"v[{first}:{first + 1}]" for first in (to, left, right))
        return pick(
            [
                self.mix(self.vgprs()),
                self.mix(f"s{self.source.randrange(8, 16)}"),
                [f"v_lshlrev_b64 v[{to}:{to + 1}], 1, v[{left}:{left + 1}]"],
                [f"v_and_b32 v{at + 1}, 0xbfffffff, v{at + 1}" for at in (left, right)] + [f"v_add_f64 {pairs}"],
                [f"v_mov_b32 v{to + half}, v{left + half}" for half in self.source.sample([0, 1], pick([1, 2, 2]))],
                [f"v_cndmask_b32 v{to + half}, v{left + half}, v{right + half}, {pick(masks)}" for half in (0, 1)]
                + [f"v_lshlrev_b64 v[{to}:{to + 1}], 1, v[{to}:{to + 1}]"],
                ["v_mbcnt_lo_u32_b32 v22, -1, 0", "v_mbcnt_hi_u32_b32 v22, -1, v22", *self.mix("v22")],
            ]
        )

    def load(self):
        """v27 is the same in all lanes, at least in the first round."""
        return self.source.choice(
            [
                [f"v_and_b32 v22, 1020, {self.vgprs()}", f"global_load_dwordx2 {self.vgprs(2)}, v22, s[22:23]"],
                [f"global_load_dword {self.vgprs()}, v27, s[22:23] offset:{4 * self.source.randrange(99)}"],
                [f"s_load_dword s31, s[22:23], {4 * self.source.randrange(99)}", *self.mix("s31")],
            ]
        )

    def skipping(self, inside):
        if self.source.random() < 0.8:
            return [f"s_cbranch_execz {self.dwords_in(inside)}", *inside]
        return ["s_cbranch_execnz 1", f"s_branch {self.dwords_in(inside)}", *inside]

    def until(self, branch, lines):
        return [*lines, f"s_cbranch_{branch} {-self.dwords_in(lines) - 1}"]

    def masks_at(self, depth):
        return (self.mask(40 + 6 * depth + 2 * number) for number in range(3))

    def if_then(self, depth):
        """It may also work out a mask, which is read after it."""
        saved, found, _ = self.masks_at(depth)
        start, update = self.source.choice(
            [
                (-1, [self.scalar("orn2", found, self.spare, self.exec)]),
                (0, [self.scalar("mov", found, self.spare)]),
                (
                    self.given,
                    [self.scalar("andn2", found, found, self.exec), self.scalar("or", found, found, self.spare)],
                ),
                *[(0, [self.scalar(name, found, self.spare, self.exec)]) for name in ["orn2", "nor"] * self.is_trap()],
            ]
        )
        inside = [*self.block(depth + 1), *self.test(self.spare), *update]
        lines = [
            self.scalar("mov", found, start),
            *self.test(self.spare),
            self.scalar("and_saveexec", saved, self.spare),
        ]
        return [*lines, *self.skipping(inside), self.scalar("or", self.exec, self.exec, saved), *self.mix_mask(found)]

    def if_else(self, depth):
        saved, _, _ = self.masks_at(depth)
        lines = [*self.test(self.spare), self.scalar("and_saveexec", saved, self.spare)]
        lines += [self.scalar("xor", saved, self.exec, saved), *self.skipping(self.block(depth + 1))]
        lines += [self.scalar("andn2_saveexec", saved, saved), *self.skipping(self.block(depth + 1))]
        return [*lines, self.scalar("or", self.exec, self.exec, saved)]

    def own_loop(self, depth):
        """Each lane has its own number of rounds. The wave's number is a trap."""
        done, _, _ = self.masks_at(depth)
        rounds, left = f"s{60 + depth}", f"v{24 + depth}"
        count = self.source.choice([f"v_and_b32 {left}, 3, {self.vgprs()}", f"v_lshrrev_b32 {left}, 5, v20"])
        inside = [*self.block(depth + 1), f"s_add_u32 {rounds}, {rounds}, 1", *self.mix(rounds)]
        inside += [f"v_cmp_le_u32 {self.spare}, {left}, {rounds}", self.scalar("or", done, self.spare, done)]
        inside += [self.scalar("andn2", self.exec, self.exec, done)]
        lines = [count, f"s_mov_b32 {rounds}, 0", self.scalar("mov", done, 0), *self.until("execnz", inside)]
        return [*lines, self.scalar("or", self.exec, self.exec, done), *self.mix(rounds) * self.is_trap()]

    def shared_loop(self, depth):
        left = f"s{60 + depth}"
        inside = [*self.block(depth + 1), f"s_sub_u32 {left}, {left}, 1", f"s_cmp_lg_u32 {left}, 0"]
        return [f"s_mov_b32 {left}, 3", *self.until("scc1", inside)]

    def gated(self, depth):
        """On a condition that all the lanes share. One that they do not is a trap."""
        _, _, condition = self.masks_at(depth)
        pick, inside = self.source.choice, self.block(depth + 1)
        lines = [f"s_bitcmp1_b32 s{self.source.randrange(8, 16)}, 2", self.scalar("cselect", condition, -1, 0)]
        if self.source.random() < 0.4 and self.share_of_traps:
            lines = pick([[self.scalar("mov", condition, pick([1, -2, self.given]))], self.test(condition)])
        lines += [self.scalar(pick(["and", "andn2"]), self.vcc, self.exec, condition)]
        return [*lines, f"s_cbranch_{pick(['vccz', 'vccnz', 'scc0'])} {self.dwords_in(inside)}", *inside]

    def unskipped_gate(self):
        """A group with no active lane cannot tell whether the wave has one."""
        lines = [self.scalar("and_saveexec", self.mask(58), self.spare), self.scalar("and", self.spare, self.exec, -1)]
        return [
            *lines,
            "s_cselect_b32 s31, 1, 2",
            self.scalar("or", self.exec, self.exec, self.mask(58)),
            *self.mix("s31"),
        ]

    def is_trap(self):
        return self.source.random() < self.share_of_traps

    def trap(self):
        pick, mask = self.source.choice, self.source.choice([self.exec, self.spare])
        half = pick(["exec_lo", "s36", *["exec_hi", "s37"] * (self.machine.lanes == 64)])
        tested = self.scalar("and", self.spare, self.spare, self.exec)
        counted = f"s{self.source.randrange(8, 16)}"
        return self.test(self.spare) + pick(
            [
                [f"s_add_u32 {counted}, {counted}, 1"],
                [f"s_mov_b32 {counted}, {pick([0, -1, 5, half])}"],
                [f"s_bcnt1_i32_b{self.machine.lanes} s31, {mask}", *self.mix("s31")],
                self.mix(half),
                self.unskipped_gate(),
                [f"v_mbcnt_lo_u32_b32 v22, {half}, 0", *self.mix("v22")],
                [tested, "s_cselect_b32 s31, 1, 2", *self.mix("s31")],
                [tested, self.scalar("cselect", self.spare, -1, 0), *self.mix_mask(self.spare)],
                [f"s_mov_b32 s{pick([38, 39])}, {half}", *self.mix_mask(self.mask(38))],
                [self.scalar("not", self.exec, self.exec), *self.work(), self.scalar("not", self.exec, self.exec)],
                [f"v_readfirstlane_b32 s31, {self.vgprs()}", *self.mix("s31")],
            ]
        )

    def block(self, depth):
        nested = [self.if_then, self.if_then, self.if_else, self.own_loop, self.shared_loop, self.gated]
        parts = [self.work] * 5 + [self.load] + [lambda: self.source.choice(nested)(depth)] * 3 * (MOST_NESTED - depth)
        chosen = [self.trap if self.is_trap() else part for part in self.source.choices(parts, k=3 - depth // 2)]
        return [line for part in chosen for line in part()]

    def body(self):
        source, wide = self.source, self.machine.lanes == 64
        self.exec, self.vcc = ("exec", "vcc") if wide else ("exec_lo", "vcc_lo")
        self.spare, self.given = self.mask(36), self.mask(8)
        self.share_of_traps = source.choice([0, 0.03, 0.1])
        lines = ["s_mov_b64 s[38:39], 0", "v_mov_b32 v27, 8", "s_mov_b32 s30, 2"]
        for half in ["exec_lo", "exec_hi"][: 1 + wide] * (source.random() < 0.6):
            lines += [f"s_and_b32 {half}, {half}, {source.getrandbits(32) | source.getrandbits(32)}"]
        ends = [["s_mov_b64 vcc, 0", "s_cmp_eq_u32 s8, s9"]] * 3 + [self.test(self.vcc)]
        ends += [[*self.test(self.vcc), self.scalar("and", self.vcc, self.vcc, self.given)]]
        inside = [APART, *self.block(0), *source.choice(ends), APART, "s_cselect_b32 s31, 1, 2", *self.mix("s31")]
        inside += ["v_and_b32 v27, 4, v20", "s_sub_u32 s30, s30, 1", "s_cmp_lg_u32 s30, 0"]
        return lines + self.until("scc1", inside)
