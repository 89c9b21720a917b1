"""CDNA 3's MFMA on numbers of very different sizes, against its rules for rounding in exact arithmetic.

The rules are those of docs/accuracy.md's sources.
"""

import itertools
import math
import random
import struct
from fractions import Fraction

from matrix_families import A, B, Cdna, shape_of
from wide import WideCase, put, random_file

# The bits of the fraction, and the least and greatest exponents. bf16 is tried in a narrow range and in a wide one.
FORMATS = [("f16", 10, -14, 15), ("bf16", 7, -40, 23), ("bf16", 7, -50, 40)]


def code_of(name, value):
    if name == "f16":
        return int.from_bytes(struct.pack("<e", value), "little")
    return int.from_bytes(struct.pack("<f", value), "little") >> (16 if name == "bf16" else 0)


def leading_exponent(value):
    return math.frexp(value)[1] - 1


def on_grid(rounded, value, exponent):
    return rounded(Fraction(value) / Fraction(2) ** exponent) * Fraction(2) ** exponent


def add_eight(pairs, least, given):
    pairs = [(a, b) for a, b in pairs if a * b]
    if not pairs:
        return given + 0.0
    top = max(max(leading_exponent(a), least) + max(leading_exponent(b), least) for a, b in pairs)
    products = sum(on_grid(math.trunc, a * b, top - 24) for a, b in pairs)
    largest = max(top, max(leading_exponent(given), -126) if given else -126)
    total = on_grid(math.floor, products, largest - 32) + on_grid(math.floor, given, largest - 24)
    return struct.unpack("f", struct.pack("f", on_grid(math.floor, total, leading_exponent(total) - 31)))[0]


def case(machine, source, name, fraction_bits, least, greatest):
    mnemonic = f"v_mfma_f32_16x16x16_{name}"
    layout, given = Cdna(shape_of(machine, mnemonic), 64), random_file(source, 64)
    spread, zeros = source.choice([1, 4, 60]), source.choice([0, 0.1, 0.7])
    centre = source.randint(least, greatest)

    def number(bits, exponent):
        size = 0 if source.random() < zeros else source.getrandbits(bits) | (source.random() < 0.9) << bits
        return math.ldexp(source.choice([-1.0, 1.0]) * size, exponent - bits)

    def factors(first):
        rows = [[0.0] * 16 for _ in range(16)]
        for row, k in itertools.product(range(16), repeat=2):
            exponent = source.randint(max(centre - spread, least), min(centre + spread, greatest))
            rows[row][k] = number(fraction_bits, exponent)
            lane, element = layout.factor(0, row, k, 16, 16, False)
            put(given, lane, 32 * first + 16 * element, 16, code_of(name, rows[row][k]))
        return rows

    a, b, results = factors(A), factors(B), []
    for row, column in itertools.product(range(16), repeat=2):
        total = number(23, min(max(2 * centre + source.randint(-30, 40), -75), 99))
        lane, element = layout.sum(0, row, column)
        put(given, lane, 32 * element, 32, code_of("f32", total))
        for k in (0, 8):
            pairs = zip(a[row][k : k + 8], b[column][k : k + 8], strict=True)
            total = add_eight(pairs, -14 if name == "f16" else -126, total)
        results.append((lane, 32 * element, 32, code_of("f32", total)))
    expected = list(given)
    for result in results:
        put(expected, *result)
    return WideCase([f"{mnemonic} v[0:3], v[{A}:{A + 1}], v[{B}:{B + 1}], v[0:3]"], given, expected)


def cdna3_sum_cases(machine):
    source = random.Random(1)
    return [case(machine, source, *kind) for kind in FORMATS for _ in range(12) if machine.matches("gfx942")]
