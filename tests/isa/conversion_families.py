"""Every conversion of narrow floats, and every stochastic one, on seeded numbers within range."""

import random

from number_formats import bits_in, code_of, magnitudes, on
from wide import WideCase, put, random_file

from cases import registers

NAMES = r"^v_cvt_(scale|sr_|.*[fb][pf]8)"
COUNTS = {"pk": 2, "pk8": 8, "pk16": 16, "pk32": 32, "2xpk16": 32}
# For narrower elements and for bytes, from MLIR's amdgpu.scaled_ext_packed_matrix: scale_sel, the first lane that has
# scales, and the byte that each half of the wave takes.
SHARED_SCALES = [
    [(0, 0, (0, 1)), (1, 0, (0, 2)), (2, 0, (2, 3)), (4, 16, (0, 1)), (5, 16, (0, 2)), (6, 16, (2, 3))],
    [(0, 0, (0, 0)), (1, 0, (0, 1)), (2, 0, (1, 1)), (6, 0, (3, 3)), (12, 16, (2, 2)), (13, 16, (2, 3))],
]
# The first registers of the result, the sources, the random number and the scale.
RESULT, FIRST, SECOND, SEED, SCALE = 0, 32, 48, 30, 31


def selected_parts(machine, source_bits, result_bits, operands):
    """A modifier that selects the last part of any operand that is less than a register, and those parts' bits."""
    source_bit, result_bit = max(32 - source_bits, 0), max(32 - result_bits, 0)
    if machine.matches("gfx12") and 8 in (source_bits, result_bits):
        return "byte_sel:3", source_bit * (source_bits == 8), result_bit * (result_bits == 8)
    if operands == 1 and machine.matches("gfx9"):
        return f"src0_sel:{'BYTE_3' if source_bits == 8 else 'WORD_1'}", source_bit, 0
    selectors = [int(source_bit > 0), int(source_bits == 8), int(result_bits == 8)]
    count = 3 if result_bits == 8 else operands
    if not source_bit + result_bit:
        return "", 0, 0
    return f"op_sel:{[*selectors[:count], int(result_bit > 0)]}".replace(" ", ""), source_bit, result_bit


def conversion_case(machine, mnemonic, source):
    *words, to, start = mnemonic.split("_")
    to, start = on(machine, to), on(machine, start)
    count = next((COUNTS[word] for word in words if word in COUNTS), 1)
    has_two = start == "f32" and ((count == 2 and not {"sr", "scalef32"} <= set(words)) or "2xpk16" in words)
    shares_scales = "scale" in words
    source_bits, result_bits = count * bits_in(start) // (1 + has_two), count * bits_in(to)
    operands = [registers(first, -(-source_bits // 32)) for first in [FIRST, SECOND][: 1 + has_two]]
    scale_register = SCALE if result_bits < 1024 else 63
    operands += [f"v{SEED}"] * ("sr" in words) + [f"v{scale_register}"] * ("scalef32" in words or shares_scales)
    modifier, source_bit, result_bit = selected_parts(machine, source_bits, result_bits, len(operands))
    if shares_scales:
        selector, first_lane, scale_bytes = source.choice(SHARED_SCALES[bits_in(start) == 8])
        modifier = f"scale_sel:{selector}"
        exponents = [[source.randint(-2, 2) for _ in range(4)] for _ in range(machine.lanes)]

    narrows = bits_in(to) < bits_in(start)
    values = magnitudes(to if narrows else start)
    # What f16 holds exactly at any of the scales below.
    codes = [code for code, value in enumerate(values[:-1]) if 2**-10 <= (value or values[1]) < 2**12]
    given = random_file(source, machine.lanes)
    results = []
    for lane in range(machine.lanes):
        scale = 2.0 ** source.randint(-2, 2) if "scalef32" in words else 1.0
        seed = source.getrandbits(32)
        halves = seed & 0xFFFF, seed >> 16
        put(given, lane, 32 * SEED, 32, seed)
        put(given, lane, 32 * scale_register, 32, code_of("f32", scale * 1.25))
        if shares_scales:
            put(given, lane, 32 * scale_register, 32, int.from_bytes(bytes(127 + e for e in exponents[lane]), "little"))
            scale = 2.0 ** exponents[first_lane + lane % 16][scale_bytes[lane // 16]]
        for index in range(count):
            code = source.choice(codes)
            value = values[code] + (values[code + 1] - values[code]) * source.randrange(4 if narrows else 1) / 4
            value *= source.choice([-1, 1]) if value else 1
            first, at = ([FIRST, SECOND][index % 2], index // 2) if has_two else (FIRST, index)
            held = code_of(start, value * scale if narrows else value)
            put(given, lane, 32 * first + source_bit + at * bits_in(start), bits_in(start), held)
            chance = (halves[index] / 2**16 if has_two else seed / 2**32) if "sr" in words else None
            results.append((lane, index, code_of(to, value, chance) if narrows else code_of(to, value * scale)))
            seed = (seed << 1 ^ 197 * (seed >> 31)) % 2**32

    expected = list(given)
    for lane, index, code in results:
        put(expected, lane, result_bit + index * bits_in(to), bits_in(to), code)
    line = f"{mnemonic} {registers(RESULT, -(-result_bits // 32))}, {', '.join(operands)} {modifier}"
    return WideCase([line], given, expected)


def conversion_cases(machine):
    source = random.Random(1)
    return [conversion_case(machine, mnemonic, source) for mnemonic in machine.examples(NAMES)]
