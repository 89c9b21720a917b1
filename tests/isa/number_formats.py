"""The element types, by listing their values. The narrow floats follow the OCP's MX and OFP8 standards, and for
gfx942 the manual's table."""

import bisect
import math
import struct
from functools import cache

# Exponent bits, fraction bits, bias, and the largest finite code.
NARROW = {
    "f16": (5, 10, 15, 0x7BFF),
    "bf16": (8, 7, 127, 0x7F7F),
    "fp8": (4, 3, 7, 0x7E),
    "bf8": (5, 2, 15, 0x7B),
    "fp8_fnuz": (4, 3, 8, 0x7F),
    "bf8_fnuz": (5, 2, 16, 0x7F),
    "fp6": (2, 3, 1, 0x1F),
    "bf6": (3, 2, 3, 0x1F),
    "fp4": (2, 1, 1, 0x7),
}
WIDE = {"f32": "f", "xf32": "f", "f64": "d"}


def on(machine, name):
    return f"{name}_fnuz" if name in ("fp8", "bf8") and machine.matches("gfx942") else name


def bits_in(name):
    if name in NARROW:
        return 1 + NARROW[name][0] + NARROW[name][1]
    return int(name.lstrip("xfiu"))


@cache
def magnitudes(name):
    _, fraction_bits, bias, largest = NARROW[name]
    fields = [divmod(code, 1 << fraction_bits) for code in range(largest + 1)]
    return [
        math.ldexp(fraction + (1 << fraction_bits if exponent else 0), max(exponent, 1) - bias - fraction_bits)
        for exponent, fraction in fields
    ]


def code_of(name, value, random=None):
    """The nearest, ties going to an even code; or the one above if `random`, a fraction, makes up the rest."""
    if name in WIDE:
        return int.from_bytes(struct.pack(WIDE[name], value), "little")
    if name not in NARROW:
        return int(value)
    values = magnitudes(name)
    code = bisect.bisect_right(values, abs(value)) - 1
    if values[code] != abs(value):
        part = (abs(value) - values[code]) / (values[code + 1] - values[code])
        code += part + random >= 1 if random is not None else part > 0.5 or (part == 0.5 and code % 2 == 1)
    is_negative = math.copysign(1, value) < 0 and (code != 0 or "fnuz" not in name)
    return code | is_negative << bits_in(name) - 1
