"""Runs single instructions on the emulator and compares registers with the manual's results.

A case is one line, `INSTRUCTIONS | INPUTS | EXPECTED`, with `;` between instructions.

    v_bfe_u32 v0, v1, v2, v3 | v1=0xabcd1234 v2=8 v3=12 | v0=0xd12

A value is an integer, or a float with the suffix h, f or d; `2h,1h` is a pair, high half first. A
register written v0:1 holds 64 bits. `v0[5]` expects a value in lane 5 only; otherwise every lane
must have it. `~` before a float allows one unit in the last place. The inputs may also set scc, vcc,
exec, m0 and mode.

Cases may use v0 to v15, a0 to a15 and s8 to s19. They find the lane number in v20, four times that in v21,
the address of a buffer in s[22:23] and, plus v21, in v[22:23], and a resource for that buffer's
first 256 bytes in s[24:27]. s[0:3] is the scratch resource, up to gfx90a and on gfx1030.
Registers start as 0xdeadbeef.

A case runs on every machine that has its instructions and lanes, and that matches the pattern of its table. One that
starts with a pattern in brackets, as in `[gfx1.*/32]`, goes by that instead.
"""

import re
import struct

from image_memory import WORDS

DEFAULT_MODE = 0x3F0  # Round to nearest, keep denormals, DX10 clamp, IEEE.
POISON = 0xDEADBEEF
# The last two words of the resource. The first that fits counts.
RESOURCES = [("gfx125", 256 >> 7, 0), ("gfx1", 256, 0x31016FAC), ("", 256, 0x27FAC)]

START = """v_mov_b32 v20, v0
v_lshlrev_b32 v21, 2, v0
v_mov_b32 v22, s22
v_mov_b32 v23, s23
v_mad_u64_u32 v[22:23], vcc, v20, 4, v[22:23]
v_mov_b32 v26, s20
v_mov_b32 v27, s21
v_mad_u64_u32 v[26:27], vcc, v20, 4, v[26:27]""".splitlines()


def unsigned(value):
    return value % 2**64


def registers(first, count, file="v"):
    return f"{file}[{first}:{first + count - 1}]"


def assign(first, bits, value, file="v"):
    return f"{file}{first}:{first + 1}={value}" if bits == 64 else f"{file}{first}={value}"


def bits_of(text):
    if "," in text:
        high, low = text.split(",")
        return (bits_of(high) & 0xFFFF) << 16 | bits_of(low) & 0xFFFF
    if re.fullmatch(r"-?(0x[0-9a-f]+|\d+)", text):
        return int(text, 0)
    number = float.fromhex(text[:-1]) if "0x" in text else float(text[:-1])
    return int.from_bytes(struct.pack("<" + {"h": "e", "f": "f", "d": "d"}[text[-1]], number), "little")


def dwords(assignments):
    """Yields (register, lane or None, value, allowed distance) for each 32-bit register named."""
    for assignment in assignments.split():
        name, lane, near, text = re.fullmatch(r"([\w:]+)(?:\[(\d+)\])?=(~?)(\S+)", assignment).groups()
        registers = [name]
        if name in ("vcc", "exec"):
            registers = [f"{name}_lo", f"{name}_hi"]
        elif ":" in name:
            registers = [name[0] + number for number in name[1:].split(":")]
        for index, register in enumerate(registers):
            value = bits_of(text) >> 32 * index & 0xFFFFFFFF
            yield register, None if lane is None else int(lane), value, int(bool(near) and index == 0)


# The JIT compiles what is before and after this by itself. So it cannot fold the inputs into the instruction, and
# one piece of code serves many cases.
APART = "s_getpc_b64 s[34:35]"


def assembly_for(case, machine):
    instructions, inputs, expected = case.split(" | ")
    lines = [f"s_setreg_imm32_b32 hwreg(HW_REG_MODE), {DEFAULT_MODE}", "s_mov_b64 vcc, 0", "s_mov_b32 m0, 0"]
    lines += ["s_mov_b64 s[24:25], s[22:23]", "s_cmp_eq_u32 0, 1"]
    size, flags = next(words for targets, *words in RESOURCES if machine.matches(targets))
    lines += [f"s_mov_b32 s26, {size}", f"s_mov_b32 s27, {flags}"]
    lines += [f"v_mov_b32 v{number}, {POISON}" for number in range(16)]
    lines += [f"s_mov_b32 s{number}, {POISON}" for number in range(8, 20)]
    for register, _, value, _ in sorted(dwords(inputs), key=lambda dword: dword[0].startswith("exec")):
        special = {"scc": f"s_cmp_eq_u32 {value}, 1", "mode": f"s_setreg_imm32_b32 hwreg(HW_REG_MODE), {value}"}
        unit = "v" if re.fullmatch(r"v\d+", register) else "s"
        lines += [APART, special.get(register, f"{unit}_mov_b32 {register}, {value}")]
    lines += [APART, *instructions.split(";"), APART]

    carry = "s32" if machine.lanes == 32 else "s[32:33]"
    lines += ["s_cselect_b32 s30, 1, 0", "s_mov_b64 s[28:29], exec", "s_mov_b64 exec, -1"]
    for register, *_ in dwords(expected):
        saved = {"scc": "s30", "exec_lo": "s28", "exec_hi": "s29"}.get(register, register)
        lines += [f"v_mov_b32 v24, {saved}", "flat_store_dword v[26:27], v24"]
        lines.append(f"v_mad_u64_u32 v[26:27], {carry}, 16, 16, v[26:27]")
    return lines


def instructions_of(case):
    return case.split(" | ")[0].split(";")


def cases_for(machine, cases):
    """Maps those of the (pattern, case) pairs that run there to the mnemonics that they use."""
    wanted = []
    for pattern, line in cases:
        own, case = re.fullmatch(r"(?:\[(\S+)\] )?(.*)", line).groups()
        lanes = map(int, re.findall(r"\[(\d+)\]=", case))
        if machine.matches(own or pattern) and max(lanes, default=0) < machine.lanes:
            wanted.append((line, case))
    assembled = machine.assemble([part for _, case in wanted for part in instructions_of(case)])
    return {
        line: {name for part in instructions_of(case) for name in assembled[part][0]}
        for line, case in wanted
        if all(part in assembled for part in instructions_of(case))
    }


def is_right(case, machine, got, value, distance):
    # RDNA keeps the high half that GFX9 zeroes. Its own table checks that.
    if (
        machine.matches("gfx1")
        and value >> 16 == 0
        and re.search(r"\bv_\w+_[bfiu]16", case)
        and got >> 16 == POISON >> 16
    ):
        got &= 0xFFFF
    return abs(got - value) <= distance


def failures(cases, machine):
    """Runs the cases one after another in one wave, at each level."""
    cases = [re.sub(r"^\[\S+\] ", "", case) for case in cases]
    checks = [(case, *dword) for case in cases for dword in dwords(case.split(" | ")[2])]
    lines = START + [line for case in cases for line in assembly_for(case, machine)]
    found = []
    for level, words in machine.run(lines, len(checks) * 64, WORDS):
        for row, (case, register, only_lane, value, distance) in enumerate(checks):
            got = words[row * 64 : row * 64 + machine.lanes] if only_lane is None else [words[row * 64 + only_lane]]
            if wrong := [word for word in set(got) if not is_right(case, machine, word, value, distance)]:
                lane = got.index(wrong[0]) if only_lane is None else only_lane
                found.append(f"{case}\n    {register}[{lane}] is {wrong[0]:#x}, not {value:#x} ({machine}, {level})")
    return found
