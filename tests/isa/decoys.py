"""The emulator keeps the factors of a matrix instruction, in case the next has the same ones.

A decoy is an instruction that runs just before a case's own, on the same registers, and whose sums are thrown away.
"""

import re

from wide import WideCase, put

from cases import registers

SPARE = 16


def after_decoy(case, decoy, flipped=()):
    """The `flipped` registers have their top bit changed while the decoy runs."""
    sums, last = re.search(r"v\[0:(\d+)\]", decoy).group(0, 1)
    spare = range(SPARE, SPARE + int(last) + 1)
    flips = [f"v_xor_b32 v{register}, 0x80000000, v{register}" for register in flipped]
    expected = list(case.expected)
    for lane in range(len(expected)):
        put(expected, lane, 32 * SPARE, 32 * len(spare), 0)
    lines = [
        *flips,
        decoy.replace(sums, registers(SPARE, len(spare)), 1),
        *flips,
        *(f"v_mov_b32 v{register}, 0" for register in spare),
    ]
    return WideCase([*lines, *case.instructions], case.given, expected)
