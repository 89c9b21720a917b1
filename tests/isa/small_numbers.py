"""Seeded loops that unpack and multiply bytes and halves, as quantised matrix products do. The JIT rewrites those."""

from chains import Chain
from sequences import VGPRS


class SmallNumbers(Chain):
    def word(self):
        return self.source.choice([self.source.getrandbits(32)] * 6 + [0x80008000, 0x80808080, 0xFFFFFFFF])

    def permute(self):
        """Its selectors are set before the loop, and some change in it."""
        selectors = self.source.choice(["s36", "s37"])
        lines = [f"v_perm_b32 {self.vgprs()}, {self.vgprs()}, {self.vgprs()}, {selectors}"]
        return lines + self.source.choice([[], [], [], ["s_xor_b32 s37, s37, s30"]])

    def dot(self):
        pick, total = self.source.choice, self.vgprs()
        names = ["v_dot4_u32_u8", "v_dot8_u32_u4"]
        if self.machine.matches("gfx9"):
            names += ["v_dot4_i32_i8", "v_dot4_i32_i8", "v_dot8_i32_i4", "v_dot2_i32_i16", "v_dot2_u32_u16"]
        else:
            names += ["v_dot4_i32_iu8"] * 4
        name = pick(names)
        signs = f" neg_lo:[{pick([0, 1])},{pick([0, 1])},0]" if "iu" in name else ""
        lines = [f"v_lshrrev_b32 v22, {pick([0, 0, 2, 4])}, {self.vgprs()}"]
        lines += [f"v_and_b32 v22, {pick([-1, -1, 0x0F0F0F0F, 0x3F0F3F0F, 0x7FFF7FFF])}, v22"]
        lines += pick([[f"v_mov_b32 v23, {self.vgprs()}"]] * 3 + [["v_mov_b32 v23, 0x01010101"]])
        return [*lines, f"{name} {total}, v22, v23, {total}{signs}"]

    def halves(self):
        pick = self.source.choice
        names = ["lshlrev_b16", "lshrrev_b16", "ashrrev_i16", "add_u16", "sub_i16", "mul_lo_u16", "min_i16", "max_u16"]
        first, second = (f"v{pick(VGPRS)}" for _ in range(2))
        lines = [f"v_pk_{pick(names)} v22, {pick([first, first, 3])}, {second}"]
        lines += [f"v_pk_{pick(names)} v22, {first}, v22"] * pick([0, 1])
        lines += [f"v_cmp_{pick(['lt_i16', 'gt_u16', 'eq_u16'])} vcc, {first}, v22"]
        return [*lines, f"v_cndmask_b32 v22, {second}, v22, vcc", f"v_xad_u32 {second}, v22, v20, {second}"]

    def block(self, depth):
        parts = [self.permute, self.dot, self.dot, self.halves, self.halves, self.global_loads]
        parts += [lambda: self.condition(depth)] * (depth == 0)
        return [line for part in self.source.choices(parts, k=8 - 4 * depth) for line in part()]

    def body(self):
        selectors = [bytes(self.source.choices([*range(14), 255], k=4)).hex() for _ in range(2)]
        return [*(f"s_mov_b32 s{36 + at}, 0x{value}" for at, value in enumerate(selectors)), *super().body()]
