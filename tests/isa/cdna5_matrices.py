"""gfx1250's WMMA and SWMMAC instructions, on seeded numbers so small that no f32 sum is rounded.

The layouts are those of AMD's rocjitsu. Which lanes and bytes hold the scales is also in MLIR's amdgpu.scaled_wmma.
"""

import itertools
import operator
import re

from number_formats import bits_in, code_of
from wide import WideCase, put, random_file

from cases import registers

# The first register of each operand. C and D start at v0.
A, B, INDICES, SCALES = 16, 32, 48, (50, 52)
F8F6F4 = ["fp8", "bf8", "fp6", "bf6", "fp4"]
# The codes of 1, 2 and a number that is not a power of two where the format has one.
SCALE_CODES = {
    "E8": {127: 1, 128: 2, 126: 0.5},
    "E5M3": {0x78: 1, 0x80: 2, 0x7C: 1.5},
    "E4M3": {0x38: 1, 0x40: 2, 0x3C: 1.5},
}


def place(row, k, depth, run):
    """The lane and the element. The halves of the wave take runs of K in turn, and rows from 16 on come after."""
    run = min(run, depth // 2)
    return row % 16 + k // run % 2 * 16, row // 16 * depth // 2 + k // (2 * run) * run + k % run


def sum_place(row, column):
    return row // 8 % 2 * 16 + column, row // 16 * 8 + row % 8


class Case:
    def __init__(self, mnemonic, source):
        self.mnemonic, self.source, self.given = mnemonic, source, random_file(source, 32)
        sums, rows, depth, types = re.search(r"_([a-z\d]+)_(\d+)x16x(\d+)_(\w+)", mnemonic).groups()
        self.rows, self.depth, self.is_sparse = int(rows), int(depth), "swmmac" in mnemonic
        self.c, self.d = ("f32", "f32" if self.is_sparse else "bf16") if sums == "bf16f32" else (sums, sums)
        self.types = [{"f4": "fp4"}.get(name, name) for name in operator.itemgetter(0, -1)(types.split("_"))]
        self.modifiers, self.sign_of_c = [], 1
        if types == "f8f6f4":
            self.types = [source.choice(F8F6F4) for _ in "ab"]
            self.modifiers += [
                f"matrix_{x}_fmt:MATRIX_FMT_{name.upper()}" for x, name in zip("ab", self.types, strict=True)
            ]

    def factor(self, first, name, rows, depth, widening=1):
        bits = bits_in(name)
        run = widening * (128 // bits if bits >= 8 else 32)
        choices = [-1, 0, 0, 1] if self.d.endswith("16") else [-2, -1, 0, 1, 2, 3]
        values = [[self.source.choice(choices) for _ in range(depth)] for _ in range(rows)]
        for row, k in itertools.product(range(rows), range(depth)):
            lane, element = place(row, k, depth, run)
            put(self.given, lane, 32 * first + element * bits, bits, code_of(name, values[row][k]))
        return values, registers(first, rows * depth * bits // 1024)

    def spread(self, a):
        """Each half of the wave has the indices of one half of a row."""
        dense = [[0] * self.depth for _ in a]
        share = self.depth // 4
        for row, pair in itertools.product(range(16), range(share)):
            for k, index in zip((2 * pair, 2 * pair + 1), sorted(self.source.sample(range(4), 2)), strict=True):
                put(self.given, row + k // share * 16, 32 * INDICES + k % share * 2, 2, index)
                dense[row][4 * pair + index] = a[row][k]
        return dense, registers(INDICES, share // 16)

    def scale(self, a, b):
        block = 16 if "scale16" in self.mnemonic else 32
        # Only fp4 has a choice.
        name = self.source.choice(list(SCALE_CODES)) if self.types == ["fp4", "fp4"] else "E8"
        halves = [self.source.randrange(2) if len(values) == 16 else 0 for values in (a, b)]
        for values, first, half in zip((a, b), SCALES, halves, strict=True):
            for (number, row), byte in itertools.product(enumerate(values), range(self.depth // block)):
                code, factor = self.source.choice(list(SCALE_CODES[name].items()))
                put(self.given, number + 16 * half, 32 * first + 8 * byte, 8, code)
                row[byte * block : (byte + 1) * block] = [x * factor for x in row[byte * block : (byte + 1) * block]]
        self.modifiers += [f"matrix_{x}_scale:MATRIX_SCALE_ROW{half}" for x, half in zip("ab", halves, strict=True)]
        self.modifiers += [f"matrix_{x}_scale_fmt:MATRIX_SCALE_FMT_{name}" for x in "ab"]
        return [registers(first, 32 // block) for first in SCALES]

    def case(self):
        a, a_operand = self.factor(A, self.types[0], self.rows, self.depth // (1 + self.is_sparse))
        b, b_operand = self.factor(B, self.types[1], 16, self.depth, 1 + self.is_sparse)
        c_operand, d_operand = (registers(0, self.rows * bits_in(name) // 64) for name in (self.c, self.d))
        operands = [d_operand, a_operand, b_operand, c_operand]
        if self.is_sparse:
            a, operands[3] = self.spread(a)
        if "scale" in self.mnemonic:
            operands += self.scale(a, b)
        if self.c == "i32":
            self.modifiers.append("neg_lo:[1,1,0]")
        elif not self.is_sparse and self.source.randrange(2):
            self.sign_of_c = -1
            self.modifiers.append("neg_lo:[0,0,1]")

        results = {}
        for row, column in itertools.product(range(self.rows), range(16)):
            lane, element = sum_place(row, column)
            c = self.source.randint(1, 9)
            put(self.given, lane, element * bits_in(self.c), bits_in(self.c), code_of(self.c, c))
            results[lane, element] = self.sign_of_c * c + sum(map(operator.mul, a[row], b[column]))
        expected = list(self.given)
        for (lane, element), value in results.items():
            put(expected, lane, element * bits_in(self.d), bits_in(self.d), code_of(self.d, value))
        return WideCase([f"{self.mnemonic} {', '.join(operands)} {' '.join(self.modifiers)}"], self.given, expected)


def cdna5_case(mnemonic, source):
    return Case(mnemonic, source).case()
