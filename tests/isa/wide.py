"""Runs instructions whose every lane and register has a value of its own.

A register file is a list, for each lane, of one number whose bits are those of v0 and up.
"""

from dataclasses import dataclass

REGISTERS = 64
ROW_BYTES = 256


@dataclass
class WideCase:
    instructions: list[str]
    given: list[int]
    expected: list[int]


def get(file, lane, first_bit, bits):
    return file[lane] >> first_bit & (1 << bits) - 1


def put(file, lane, first_bit, bits, value):
    file[lane] ^= (get(file, lane, first_bit, bits) ^ value % (1 << bits)) << first_bit


def random_file(source, lanes):
    return [source.getrandbits(32 * REGISTERS) for _ in range(lanes)]


def words_of(file):
    padded = file + [0] * (64 - len(file))
    return [lane >> 32 * register & 0xFFFFFFFF for register in range(REGISTERS) for lane in padded]


def wide_failures(cases, machine):
    """v64 is four times the lane's number, and v65 is free."""
    lines = ["v_lshlrev_b32 v64, 2, v0", "s_mov_b32 m0, 0"]
    for number, case in enumerate(cases):
        offsets = [f"v_or_b32 v65, {(number * REGISTERS + at) * ROW_BYTES}, v64" for at in range(REGISTERS)]
        for at, offset in enumerate(offsets):
            lines += [offset, f"global_load_dword v{at}, v65, s[22:23]"]
        lines += case.instructions
        for at, offset in enumerate(offsets):
            lines += [offset, f"global_store_dword v65, v{at}, s[20:21]"]

    given = [word for case in cases for word in words_of(case.given)]
    expected = [words_of(case.expected) for case in cases]
    found = []
    for level, words in machine.run(lines, len(given), given, vgprs=68):
        for number, (case, wanted) in enumerate(zip(cases, expected, strict=True)):
            got = words[number * len(wanted) : (number + 1) * len(wanted)].tolist()
            if got != wanted:
                at = next(at for at, word in enumerate(got) if word != wanted[at])
                found.append(
                    f"{case.instructions[-1]}\n    v{at // 64}[{at % 64}] is {got[at]:#x}, "
                    f"not {wanted[at]:#x} ({machine}, {level})"
                )
    return found
