"""The images and the nodes that cases read. They follow the 4096 zeroes that other cases write to."""

import struct

ZEROES = 4096
WORDS = [0] * ZEROES
# Adds the buffer's address to the resource in s8 and up, whose own is relative to it.
RELOCATE = "s_lshr_b64 s[28:29], s[22:23], 8; s_add_u32 s8, s8, s28; s_addc_u32 s9, s9, s29"


def bits(number):
    return number if isinstance(number, int) else struct.unpack("<I", struct.pack("<f", number))[0]


def place(numbers):
    """Gives their offset, in the 256 bytes that a resource counts."""
    start = len(WORDS)
    WORDS.extend(map(bits, numbers))
    WORDS.extend([0] * (-len(WORDS) % 64))
    return start // 64


def packed(fields, dwords):
    """From a value for each first bit."""
    whole = sum(value << first for first, value in fields.items())
    return [whole >> 32 * index & 0xFFFFFFFF for index in range(dwords)]


def assigned(file, first, values, lane=""):
    return " ".join(f"{file}{first + index}{lane}={bits(value):#x}" for index, value in enumerate(values))
