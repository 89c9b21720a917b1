"""Every matrix instruction and transposing load, on seeded numbers so small that no sum is rounded.

The layouts are those of AMD's Matrix Instruction Calculator, and for gfx950 those of AMD's rocjitsu.
Each gives the lane of an element, and its number within that lane.
"""

import itertools
import operator
import random
import re
from dataclasses import dataclass

from cdna5_matrices import cdna5_case
from decoys import after_decoy
from number_formats import bits_in, code_of, on
from wide import WideCase, get, put, random_file

from cases import registers

# The first register of each operand.
D, A, B, INDICES, A_SCALES, B_SCALES = 0, 32, 40, 48, 49, 50
SIGNED = "neg_lo:[1,1,0]"
F8F6F4 = ["fp8", "bf8", "fp6", "bf6", "fp4"]
# gfx908 and gfx90a do not have the number of blocks in their names.
OLD_BLOCKS = {
    2: "32x32x1f32 32x32x4f16 32x32x4i8 32x32x2bf16 32x32x4bf16_1k",
    4: "16x16x1f32 16x16x4f16 16x16x4i8 16x16x2bf16 16x16x4bf16_1k 4x4x4f64",
    16: "4x4x1f32 4x4x4f16 4x4x4i8 4x4x2bf16 4x4x4bf16_1k",
}
B_LANES = [
    lambda lane: lane,
    lambda lane: lane % 32,
    lambda lane: lane % 32 + 32,
    lambda lane: (lane + 16) % 64,
    *(lambda lane, group=group: lane % 16 + 16 * group for group in range(4)),
]


@dataclass
class Shape:
    size: int
    depth: int
    blocks: int
    is_sparse: bool
    a: str
    b: str
    d: str


def shape_of(machine, mnemonic):
    d, size, depth, blocks, types = re.search(r"_([a-z]+\d+)_(\d+)x\d+x(\d+)(?:_(\d+)b)?_?(\w+)", mnemonic).groups()
    old = [count for count, names in OLD_BLOCKS.items() if mnemonic.split("_", 3)[3] in names.split()]
    types = [on(machine, name) for name in types.removesuffix("_1k").split("_")]
    return Shape(int(size), int(depth), int(blocks or (old or [1])[0]), "_s" in mnemonic[:3], types[0], types[-1], d)


class Cdna:
    def __init__(self, shape, _lanes):
        self.shape = shape

    def factor(self, block, row, k, depth, bits, _is_b):
        size, blocks = self.shape.size, self.shape.blocks
        share = depth * size * blocks // 64
        if share * bits == 256:
            # The last four registers hold the second half of K.
            lane, element = self.factor(block, row, k % (depth // 2), depth // 2, bits, _is_b)
            return lane, element + k // (depth // 2) * share // 2
        return block * size + k // share * size * blocks + row, k % share

    def sum(self, block, row, column):
        size, height = self.shape.size, 1 if self.shape.d == "f64" else 4
        stacks, side_by_side = 64 // size, -(-64 * height // size**2)
        element = block * (size**2 // 64) + row // (height * stacks) * height + row % height
        return (block % side_by_side + row // height % stacks * side_by_side) * size + column, element


class Rdna3:
    def __init__(self, shape, lanes):
        self.shape, self.groups = shape, lanes // 16

    def factor(self, _block, row, k, _depth, _bits, _is_b):
        return row, k

    def sum(self, _block, row, column):
        element = row // self.groups
        # The cases ask for the high halves.
        return row % self.groups * 16 + column, 2 * element + 1 if bits_in(self.shape.d) == 16 else element


class Rdna4:
    def __init__(self, shape, lanes):
        self.shape, self.is_wave64 = shape, lanes == 64

    def factor(self, _block, row, k, depth, bits, is_b):
        # The elements in one lane's run, and in a quarter of K.
        quarter = depth // 4
        if bits == 16:
            run = 8 if self.shape.is_sparse and is_b else 4
            if self.is_wave64:
                return 16 * (k // run) + row, k % run
            return 16 * (k // run % 2) + row, k // (2 * run) * run + k % run
        if self.is_wave64 and depth * bits > 64:
            return 32 * (k // quarter % 2) + 16 * (k // (2 * quarter)) + row, k % quarter
        return 16 * (k // (2 * quarter)) + row, k % (2 * quarter)

    def sum(self, _block, row, column):
        if self.is_wave64:
            return 32 * (row // 4 % 2) + 16 * (row // 8) + column, row % 4
        return 16 * (row // 8) + column, row % 8


class MatrixCase:
    """With `is_plain` unset, it uses whichever modifiers the instruction has."""

    def __init__(self, machine, mnemonic, source, is_plain):
        self.machine, self.mnemonic, self.source = machine, mnemonic, source
        self.shape = shape = shape_of(machine, mnemonic)
        layout = Rdna4 if machine.matches("gfx12") else Rdna3 if machine.matches("gfx11") else Cdna
        self.layout = layout(shape, machine.lanes)
        self.given = random_file(source, machine.lanes)
        self.stored = shape.depth // (1 + shape.is_sparse)
        self.modifiers, self.receivers, self.giver, self.pattern, self.index_set, self.sign = [], 1, 0, 0, 0, 1
        self.is_signed = shape.a.startswith("iu") and not is_plain
        if shape.a == "f8f6f4":
            formats = [source.randrange(5) for _ in "ab"]
            shape.a, shape.b = (F8F6F4[number] for number in formats)
            self.modifiers += ["op_sel:[1,0,0] op_sel_hi:[1,0,0]"] * ("scale" in mnemonic)
            self.modifiers.append("cbsz:{} blgp:{}".format(*formats))
        elif not is_plain:
            self.choose_modifiers()
        if layout is Rdna3 and bits_in(shape.d) == 16:
            self.modifiers.insert(0, "op_sel:[0,0,1]")

    def choose_modifiers(self):
        shape = self.shape
        if shape.is_sparse and self.stored * shape.size // self.machine.lanes < 16:
            has_few = "16x16x32_iu4" in self.mnemonic or self.machine.lanes == 32 or self.machine.matches("gfx9")
            self.index_set = 1 if has_few else self.source.randint(1, 1 + 2 * (shape.depth == 32))
            self.modifiers.append(f"{'abid' if self.machine.matches('gfx9') else 'index_key'}:{self.index_set}")
        if self.is_signed:
            self.modifiers.append(SIGNED)
        elif shape.a == "f64":
            if self.machine.matches("gfx9[45]"):
                self.sign = -1
                self.modifiers.append("neg:[1,0,0]")
        elif self.machine.matches("gfx1") and shape.a.endswith("f16"):
            self.sign = -1
            self.modifiers.append(f"neg_lo:[1,0,{int(not shape.is_sparse)}] neg_hi:[1,0,0]")
        elif self.machine.matches("gfx9") and not shape.is_sparse:
            self.receivers = min(shape.blocks, 4)
            self.giver, self.pattern = self.source.randrange(self.receivers), self.source.randint(1, 7)
            self.modifiers.append(f"cbsz:{self.receivers.bit_length() - 1} abid:{self.giver} blgp:{self.pattern}")

    def fill(self, first, name, depth, is_b):
        """Gives the values by lane and element, and the operand."""
        bits, values = bits_in(name), {}
        choices = [-2, -1, 0, 1, 2, 3] if self.is_signed or not name.startswith("iu") else [0, 1, 9, 15]
        if isinstance(self.layout, Rdna3) and name.endswith("f16"):
            choices = [0, 1, 2, 3]  # It is exact only if all the terms have one sign.
        for block, row, k in itertools.product(range(self.shape.blocks), range(self.shape.size), range(depth)):
            lane, element = self.layout.factor(block, row, k, depth, bits, is_b)
            values[lane, element] = self.source.choice(choices[:4] if self.shape.d == "bf16" else choices)
            copies = range(lane, self.machine.lanes, 16) if isinstance(self.layout, Rdna3) else [lane]
            for copy in copies:
                put(self.given, copy, 32 * first + element * bits, bits, code_of(name, values[lane, element]))
        self.share = 1 + max(element for _, element in values)
        return values, registers(first, -(-self.share * bits // 32))

    def scale(self, register, row, k):
        if "scale" not in self.mnemonic:
            return 1
        byte = 3 if register == A_SCALES else 0
        return 2.0 ** (get(self.given, k // 32 * self.shape.size + row, 32 * register + 8 * byte, 8) - 127)

    def dense_row(self, a, block, row):
        dense = [0] * self.shape.depth
        block = block // self.receivers * self.receivers + self.giver
        for stored_k in range(self.stored):
            lane, element = self.layout.factor(block, row, stored_k, self.stored, bits_in(self.shape.a), False)
            k = stored_k
            if self.shape.is_sparse:
                k = stored_k // 2 * 4 + get(
                    self.given, lane, 32 * INDICES + 2 * (self.index_set * self.share + element), 2
                )
            dense[k] += self.sign * a[lane, element] * self.scale(A_SCALES, row, k)
        return dense

    def column(self, b, block, column):
        places = [
            self.layout.factor(block, column, k, self.shape.depth, bits_in(self.shape.b), True)
            for k in range(self.shape.depth)
        ]
        return [
            b[B_LANES[self.pattern](lane), element] * self.scale(B_SCALES, column, k)
            for k, (lane, element) in enumerate(places)
        ]

    def case(self):
        shape, bits = self.shape, bits_in(self.shape.d)
        b, b_operand = self.fill(B, shape.b, shape.depth, True)
        a, a_operand = self.fill(A, shape.a, self.stored, False)
        for lane in range(self.machine.lanes):
            put(self.given, lane, 32 * A_SCALES + 24, 8, self.source.randint(125, 129))
            put(self.given, lane, 32 * B_SCALES, 8, self.source.randint(125, 129))
            # Each pair of indices has to be in order.
            for nibble in range(8):
                put(self.given, lane, 32 * INDICES + 4 * nibble, 4, self.source.choice([4, 8, 9, 12, 13, 14]))

        results = {}
        negates_c = any("neg_lo:[1,0,1]" in modifier for modifier in self.modifiers)
        for block in range(shape.blocks):
            rows = [self.dense_row(a, block, row) for row in range(shape.size)]
            columns = [self.column(b, block, column) for column in range(shape.size)]
            for (i, row), (j, column) in itertools.product(enumerate(rows), enumerate(columns)):
                lane, element = self.layout.sum(block, i, j)
                c = self.source.randint(1, 9)
                put(self.given, lane, element * bits, bits, code_of(shape.d, c))
                results[lane, element] = (-c if negates_c else c) + sum(map(operator.mul, row, column))
        expected = list(self.given)
        for (lane, element), value in results.items():
            put(expected, lane, element * bits, bits, code_of(shape.d, value))
        count = (1 + max(element for _, element in results)) * bits // 32
        case = WideCase(self.lines(count, a_operand, b_operand), self.given, expected)
        return after_decoy(case, case.instructions[0].replace(SIGNED, "")) if self.is_signed else case

    def lines(self, count, a, b):
        is_in_agprs = self.machine.matches("gfx908")
        d = registers(D, count, "a" if is_in_agprs else "v")
        operands = [d, a, b, f"v{INDICES}" if self.shape.is_sparse else d]
        operands += [f"v{A_SCALES}", f"v{B_SCALES}"] * ("scale" in self.mnemonic)
        line = f"{self.mnemonic} {', '.join(operands)} {' '.join(self.modifiers)}"
        moved = range(count * is_in_agprs)
        return [
            *(f"v_accvgpr_write_b32 a{n}, v{n}" for n in moved),
            line,
            *(f"v_accvgpr_read_b32 v{n}, a{n}" for n in moved),
        ]


def matrix_cases(machine):
    source = random.Random(1)
    mnemonics = machine.examples(r"^v_(mfma|smfmac|wmma|swmmac)_.*\dx")
    if machine.matches("gfx125"):
        # The mixed formats get more turns, since there are 25 pairs of them.
        return [cdna5_case(name, source) for name in mnemonics for _ in range(4 if "f8f6f4" in name else 1)]
    return [MatrixCase(machine, name, source, is_plain).case() for name in mnemonics for is_plain in (True, False)]


def transposing_cases(machine):
    """Each lane stores its v[8:11], and the load reads that. The lambdas give the source of a lane's element."""
    loads = {
        "ds_read_b64_tr_b16": (16, 4, lambda lane, n: (lane & 48 | lane >> 2 & 3 | 4 * n, lane & 3)),
        "ds_read_b64_tr_b8": (8, 8, lambda lane, n: (lane & 48 | lane >> 3 & 1 | 2 * n, lane & 7)),
        "ds_read_b96_tr_b6": (6, 16, lambda lane, n: (lane & 48 | n, lane & 15)),
        "ds_read_b64_tr_b4": (4, 16, lambda lane, n: (lane & 48 | n, lane & 15)),
        "global_load_tr_b128": (16, 256 // machine.lanes, lambda lane, n: (lane & 24 | lane // 32 * 4 | n, lane & 7)),
        "global_load_tr_b64": (8, 256 // machine.lanes, lambda lane, n: (lane & 24 | lane // 32 * 4 | n, lane & 7)),
    }
    source = random.Random(1)
    for space in ("ds", "global"):
        loads[f"{space}_load_tr16_b128"] = loads["global_load_tr_b128"]
        loads[f"{space}_load_tr6_b96"] = (6, 16, lambda lane, n: (n // 4 * 8 + n % 4 + lane // 16 * 4, lane & 15))
        loads[f"{space}_load_tr4_b64"] = (4, 16, lambda lane, n: (n // 8 * 16 + n % 8 + lane // 16 * 8, lane & 15))
    loads["global_load_tr8_b64"] = loads["global_load_tr_b64"]
    loads["ds_load_tr8_b64"] = (8, 8, lambda lane, n: (lane & 16 | lane >> 1 & 4 | n & 3 | n // 4 * 8, lane & 7))
    for mnemonic in machine.examples(r"_tr\d*_"):
        bits, count, source_of = loads[mnemonic]
        given = random_file(source, machine.lanes)
        expected = list(given)
        for lane, n in itertools.product(range(machine.lanes), range(count)):
            other, element = source_of(lane, n)
            put(expected, lane, n * bits, bits, get(given, other, 32 * 8 + element * bits, bits))
        to = registers(0, count * bits // 32)
        if mnemonic.startswith("ds"):
            lines = ["ds_write_b128 v65, v[8:11]", f"{mnemonic} {to}, v65"]
        else:
            lines = [
                "global_store_dwordx4 v65, v[8:11], s[22:23] offset:1024",
                f"{mnemonic} {to}, v65, s[22:23] offset:1024",
            ]
        yield WideCase(["v_lshlrev_b32 v65, 2, v64", *lines], given, expected)
