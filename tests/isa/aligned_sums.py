"""The matrix instructions that align and cut their terms, against their rules in exact arithmetic.

The rules are those of docs/accuracy.md's sources.
"""

import itertools
import math
import random
import struct
from fractions import Fraction

from decoys import after_decoy
from matrix_families import A, B, Cdna, Rdna3, Rdna4, shape_of
from number_formats import NARROW, bits_in, code_of
from wide import WideCase, put, random_file

from cases import registers

# The bits of the fraction, and the least and greatest exponents. bf16 is tried in a narrow range and in a wide one.
FORMATS = [("f16", 10, -14, 15), ("bf16", 7, -38, 23), ("bf16", 7, -50, 40)]
BYTE_FORMATS = [("fp8_fp8", 3, -6, 7), ("bf8_bf8", 2, -14, 15)]


def leading_exponent(value):
    return math.frexp(value)[1] - 1


def on_grid(rounded, value, exponent):
    return rounded(Fraction(value) / Fraction(2) ** exponent) * Fraction(2) ** exponent


def top_of(pairs, least):
    """The largest exponent of a product."""
    exponents = (max(leading_exponent(a), least) + max(leading_exponent(b), least) for a, b in pairs if a * b)
    return max(exponents, default=-600)


def exponent_of_sum(given):
    return leading_exponent(given) if given else -126


def as_f32(total):
    return struct.unpack("f", struct.pack("f", total))[0]


def add_on_cdna3(pairs, least, given):
    has_bytes, top, products = len(pairs) == 16, top_of(pairs, least), 0
    for group in [pairs[::2], pairs[1::2]] if has_bytes else [pairs]:
        grid = top_of(group, least) - 24
        products += on_grid(math.floor, sum(on_grid(math.trunc, a * b, grid) for a, b in group), top - 24)
    largest = max(top, exponent_of_sum(given))
    if has_bytes and exponent_of_sum(given) < largest - 25:
        given = 0
    total = on_grid(math.floor, products, largest - 32) + on_grid(math.floor, given, largest - 24)
    return as_f32(on_grid(math.floor, total, leading_exponent(total) - 31))


def add_on_rdna3(pairs, least, given):
    if not any(a * b for a, b in pairs):
        return given + 0.0
    grid = max(top_of(pairs, least) - 24, exponent_of_sum(given) - 26)
    total = on_grid(math.trunc, given, grid)
    for a, b in pairs:
        sign = int(math.copysign(1, a * b))
        total += on_grid(math.trunc, a * b, grid) + (sign != math.copysign(1, given)) * sign * Fraction(2) ** grid
    return as_f32(total)


def add_on_rdna4(pairs, least, given):
    grid = max(top_of(pairs, least) - 24, exponent_of_sum(given) - 26)
    total = 0 if abs(given) < 2.0**grid else on_grid(math.floor, given, grid)
    for group in pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]:
        own_grid = top_of(group, least) - 24
        part = sum(on_grid(math.floor, a * b, own_grid) for a, b in group)
        total += on_grid(math.floor, part, grid)
    return as_f32(total)


# The mnemonic, the layout, how a step adds, and how many products it takes.
GENERATIONS = {
    "gfx942": ("v_mfma_f32_16x16x16_", Cdna, add_on_cdna3, 8),
    "gfx1100": ("v_wmma_f32_16x16x16_", Rdna3, add_on_rdna3, 2),
    "gfx1201": ("v_wmma_f32_16x16x16_", Rdna4, add_on_rdna4, 4),
}
BYTE_GENERATIONS = {
    "gfx942": ("v_mfma_f32_16x16x32_", Cdna, add_on_cdna3, 16),
    "gfx1201": ("v_wmma_f32_16x16x16_", Rdna4, add_on_rdna4, 8),
}


class Fractions:
    """Numbers with all their bits, of very different sizes."""

    def __init__(self, source, fraction_bits, least, greatest):
        self.source, self.fraction_bits = source, fraction_bits
        spread, self.zeros = source.choice([1, 4, 60]), source.choice([0, 0.1, 0.7])
        self.centre = source.randint(least, greatest)
        self.exponents = max(self.centre - spread, least), min(self.centre + spread, greatest)

    def number(self, bits, exponent):
        source = self.source
        size = 0 if source.random() < self.zeros else source.getrandbits(bits) | (source.random() < 0.9) << bits
        return math.ldexp(source.choice([-1.0, 1.0]) * size, exponent - bits)

    def factor(self):
        return self.number(self.fraction_bits, self.source.randint(*self.exponents))

    def sum(self):
        return self.number(23, min(max(2 * self.centre + self.source.randint(-30, 40), -75), 99))


class FirstFractions(Fractions):
    """Nothing has been added yet, so only the factors show that there will be rounding."""

    def __init__(self, source, fraction_bits, *_exponents):
        super().__init__(source, fraction_bits, -8, 8)
        self.zeros, self.exponents = 0, (-8, 8)

    def sum(self):
        return 0.0


class WholeNumbers:
    """Their sums need about as many bits as an f32 has. A few are too large or too fine to add up exactly."""

    def __init__(self, source, *_format):
        self.source, self.largest_sum = source, 2 ** source.choice([0, 20, 23])
        self.odd_sums = source.choice([[], [2.0**24 - 1], [1 + 2.0**-22]])

    def factor(self):
        return self.source.choice([-1.0, 1.0]) * self.source.randint(0, 127)

    def sum(self):
        if self.odd_sums and self.source.random() < 0.02:
            return self.odd_sums[0]
        return self.source.choice([-1.0, 1.0]) * self.source.randint(0, self.largest_sum)


class BarelyCut:
    """The sums are rounded. Their bits, and those of the products, span about as many places as a card keeps."""

    def __init__(self, source, fraction_bits, spread, sum_bits):
        self.source, self.fraction_bits, self.spread, self.sum_bits = source, fraction_bits, spread, sum_bits

    def factor(self):
        source, bits = self.source, self.fraction_bits
        size = math.ldexp(source.randrange(1 << bits, 2 << bits), source.choice([0, 0, self.spread]) - 6 - bits)
        return source.choice([-size, size])

    def sum(self):
        whole = self.source.getrandbits(self.sum_bits - self.source.choice([0, 12])) | 3
        return self.source.choice([-1, 1]) * as_f32(math.ldexp(whole, -12 - 2 * self.fraction_bits))


class Cancelling:
    """Products of one size. Where two cancel, RDNA 3 is left with a sum that is far smaller than any of them."""

    def __init__(self, source, exponent):
        self.source, self.size = source, 2.0**exponent

    def factor(self):
        return self.source.choice([-self.size, 0.0, self.size])

    def sum(self):
        return 0.0


def case(machine, generation, name, numbers):
    prefix, layout_type, add, terms = generation
    lanes = machine.lanes
    shape = shape_of(machine, prefix + name)
    layout, given = layout_type(shape, lanes), random_file(numbers.source, lanes)
    depth, bits, least = shape.depth, bits_in(shape.a), 1 - NARROW[shape.a][2]
    is_copied = layout_type is Rdna3

    def factors(first):
        rows = [[numbers.factor() for _ in range(depth)] for _ in range(16)]
        for row, k in itertools.product(range(16), range(depth)):
            lane, element = layout.factor(0, row, k, depth, bits, first == B)
            for copy in range(lane, lanes, 16) if is_copied else [lane]:
                put(given, copy, 32 * first + bits * element, bits, code_of(shape.a, rows[row][k]))
        return rows

    a, b, results = factors(A), factors(B), []
    for row, column in itertools.product(range(16), repeat=2):
        total = numbers.sum()
        lane, element = layout.sum(0, row, column)
        put(given, lane, 32 * element, 32, code_of("f32", total))
        pairs = list(zip(a[row], b[column], strict=True))
        for k in range(0, depth, terms):
            total = add(pairs[k : k + terms], least, total)
        results.append((lane, 32 * element, 32, code_of("f32", total)))
    expected = list(given)
    for result in results:
        put(expected, *result)
    sums, count = registers(0, 256 // lanes), 8 if is_copied else depth * bits // (2 * lanes)
    operands = f" {sums}, {registers(A, count)}, {registers(B, count)}, {sums}"
    other = {"f16": "bf16", "bf16": "f16", "fp8_fp8": "bf8_bf8", "bf8_bf8": "fp8_fp8"}[name]
    decoy, flipped = numbers.source.choice([(name, []), (name, [A + count - 1]), (name, [B + count - 1]), (other, [])])
    return after_decoy(WideCase([prefix + name + operands], given, expected), prefix + decoy + operands, flipped)


def aligned_sum_cases(machine):
    source = random.Random(1)
    kinds = [WholeNumbers] * 4 + [Fractions] * 8 + [FirstFractions]
    inputs = [
        *((name, kind, limits) for name, *limits in FORMATS for kind in kinds),
        *(("bf16", Cancelling, [exponent]) for exponent in range(-41, -36)),
    ]
    byte_inputs = [
        *((name, Fractions, limits) for name, *limits in BYTE_FORMATS * 3),
        *(("fp8_fp8", BarelyCut, [3, spread, 25]) for spread in (7, 9, 10)),
        *(("bf8_bf8", BarelyCut, [2, spread, 25]) for spread in (8, 10, 11)),
        *(("fp8_fp8", BarelyCut, [3, 4, sum_bits]) for sum_bits in (26, 28, 31, 34)),
    ]
    return [
        case(machine, generation, name, kind(source, *limits))
        for generations, own_inputs in [(GENERATIONS, inputs), (BYTE_GENERATIONS, byte_inputs)]
        for target, generation in generations.items()
        if machine.matches(target)
        for name, kind, limits in own_inputs
    ]
