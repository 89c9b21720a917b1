"""Cases for the regular families of memory instructions, from the manual's definitions written out in Python."""

import itertools
import struct

from cases import assign, registers, unsigned

# How each way of addressing spells a load and a store of v{} at the lane's own 16 bytes.
ADDRESSING = {
    "flat": ("{}, v[14:15]", "v[14:15], {}"),
    "global": ("{}, v13, s[22:23]", "v13, {}, s[22:23]"),
    "scratch": ("{}, off, s8", "off, {}, s8"),
    "buffer": ("{}, v13, s[24:27], 0 offen", "{}, v13, s[24:27], 0 offen"),
    "ds": ("{}, v13", "v13, {}"),
}
ADDRESSES = (
    "v_lshlrev_b32 v13, 4, v20; v_mov_b32 v15, s23; v_add_co_u32 v14, vcc, s22, v13; "
    "v_addc_co_u32 v15, vcc, 0, v15, vcc; s_mov_b32 s8, 16; s_mov_b32 s26, 1024"
)
# The name in LDS instructions, the name in the others, and what v0 holds after reading 0x84838281.
LOADS = [
    ("u8", "ubyte", "v0=0x81"),
    ("i8", "sbyte", "v0=0xffffff81"),
    ("u16", "ushort", "v0=0x8281"),
    ("i16", "sshort", "v0=0xffff8281"),
    ("u8_d16", "ubyte_d16", "v0=0xdead0081"),
    ("u8_d16_hi", "ubyte_d16_hi", "v0=0x0081beef"),
    ("i8_d16", "sbyte_d16", "v0=0xdeadff81"),
    ("i8_d16_hi", "sbyte_d16_hi", "v0=0xff81beef"),
    ("u16_d16", "short_d16", "v0=0xdead8281"),
    ("u16_d16_hi", "short_d16_hi", "v0=0x8281beef"),
    ("b32", "dword", "v0=0x84838281 v1=0xdeadbeef"),
    ("b64", "dwordx2", "v1=2 v2=0xdeadbeef"),
    ("b96", "dwordx3", "v1=2 v2=3 v3=0xdeadbeef"),
    ("b128", "dwordx4", "v0=0x84838281 v3=4"),
]
# The same for memory that held 0xdeadbeef, after writing 0x84838281, 2, 3, 4.
STORES = [
    ("b8", "byte", "v0=0xdeadbe81"),
    ("b8_d16_hi", "byte_d16_hi", "v0=0xdeadbe83"),
    ("b16", "short", "v0=0xdead8281"),
    ("b16_d16_hi", "short_d16_hi", "v0=0xdead8483"),
    *LOADS[-4:],
]
# With SRAM ECC, a load into half of a register zeroes the other half. See LLVM's d16PreservesUnusedBits.
WITH_ECC = "^(?=gfx9(0[68a]|[45]))"
WITHOUT_ECC = "^(?!gfx9(0[68a]|[45]))"
DATA = "v4=0x84838281 v5=2 v6=3 v7=4"

# The names in LDS instructions and in the others, and the new value from the old one and the operands.
ATOMICS = [
    ("add_u", "add", lambda old, a, b: old + a),
    ("sub_u", "sub", lambda old, a, b: old - a),
    ("rsub_u", None, lambda old, a, b: a - old),
    ("min_i", "smin", lambda old, a, b: min(old, a)),
    ("max_i", "smax", lambda old, a, b: max(old, a)),
    ("min_u", "umin", lambda old, a, b: min(old, a, key=unsigned)),
    ("max_u", "umax", lambda old, a, b: max(old, a, key=unsigned)),
    ("and_b", "and", lambda old, a, b: old & a),
    ("or_b", "or", lambda old, a, b: old | a),
    ("xor_b", "xor", lambda old, a, b: old ^ a),
    ("inc_u", "inc", lambda old, a, b: 0 if unsigned(old) >= unsigned(a) else old + 1),
    ("dec_u", "dec", lambda old, a, b: a if old == 0 or unsigned(old) > unsigned(a) else old - 1),
    ("wrxchg_b", "swap", lambda old, a, b: a),
    ("mskor_b", None, lambda old, a, b: old & ~a | b),
    ("cmpst_b", None, lambda old, a, b: b if old == a else old),
    (None, "cmpswap", lambda old, a, b: a if old == b else old),
]
FLOAT_ATOMICS = [
    ("min_f", "fmin", lambda old, a, b: min(old, a)),
    ("max_f", "fmax", lambda old, a, b: max(old, a)),
    ("cmpst_f", None, lambda old, a, b: b if old == a else old),
    (None, "fcmpswap", lambda old, a, b: a if old == b else old),
]
# These have one size, which is in their names.
SIZED_ATOMICS = [
    ("csub", "5", "7", "0"),
    ("csub", "7", "5", "2"),
    ("sub_clamp_u32", "5", "7", "0"),
    ("cond_sub_u32", "5", "7", "5"),
    ("cond_sub_u32", "7", "5", "2"),
    ("add_f32", "1.5f", "2.0f", "3.5f"),
    ("add_f64", "1.5d", "2.0d", "3.5d"),
    ("min_f64", "1.5d", "-2.0d", "-2.0d"),
    ("max_f64", "1.5d", "-2.0d", "1.5d"),
    ("pk_add_f16", "1.0h,2.0h", "0.5h,-3.0h", "1.5h,-1.0h"),
    ("pk_add_bf16", "0x3f804000", "0x3f803f80", "0x40004040"),
]
ATOMIC_OPERANDS = [(-3, 6, 9), (6, -3, 6), (0, 0, 5)]


def transfer(space, is_store, names, first):
    name = names[0] if space == "ds" else names[1]
    verb = ["read", "write"][is_store] if space == "ds" else ["load", "store"][is_store]
    dwords = int(names[1][-1]) if "dwordx" in names[1] else 1
    return f"{space}_{verb}_{name} " + ADDRESSING[space][is_store].format(registers(first, dwords))


def other_half_zeroed(expected):
    return expected.replace("dead", "0000").replace("beef", "0000")


def transfer_cases():
    whole = LOADS[-1]
    # A full EXEC takes the contiguous and interleaved paths, and a partial one the scattered path.
    for space, exec_mask in itertools.product(ADDRESSING, [-1, 1 << 20]):

        def case(expected, *instructions, exec_mask=exec_mask):
            expected = expected if exec_mask == -1 else expected.replace("=", "[20]=")
            return f"{ADDRESSES}; {'; '.join(instructions)} | {DATA} exec={exec_mask} | {expected}"

        for load in LOADS:
            steps = transfer(space, True, whole, 4), transfer(space, False, load, 0)
            yield f"[{WITHOUT_ECC}] {case(load[2], *steps)}"
            yield f"[{WITH_ECC}] {case(other_half_zeroed(load[2]) if 'd16' in load[0] else load[2], *steps)}"
        for store in STORES:
            poison = transfer(space, True, whole, 8)
            yield case(store[2], poison, transfer(space, True, store, 4), transfer(space, False, whole, 0))


def atomic_spellings(space, lds_name, name, bits):
    """Yields the instruction and the register that gets the old value, if any."""
    dwords = bits // 32
    if space == "ds" and lds_name:
        operation, kind = lds_name.split("_")
        has_second = operation in ("mskor", "cmpst")
        operands = f"v13, {registers(4, dwords)}" + f", {registers(4 + dwords, dwords)}" * has_second
        yield f"ds_{operation}_rtn_{kind}{bits} {registers(2, dwords)}, {operands}", 2
        if operation != "wrxchg":
            yield f"ds_{operation}_{kind}{bits} {operands}", None
    elif space != "ds" and name:
        mnemonic = f"{space}_atomic_{name}" + "_x2" * (bits == 64 and not name.endswith("64"))
        operands = ADDRESSING[space][1].format(registers(4, dwords * (2 if name.endswith("cmpswap") else 1)))
        yield f"{mnemonic} {operands}", None
        yield (
            (f"{mnemonic} {operands} glc", 4)
            if space == "buffer"
            else (f"{mnemonic} {registers(2, dwords)}, {operands} glc", 2)
        )


def atomic_case(space, lds_name, name, bits, old, a, b, new):
    size = LOADS[-4 + bits // 64]
    inputs = " ".join(assign(at, bits, value) for at, value in [(8, old), (4, a), (4 + bits // 32, b)])
    for instruction, result in atomic_spellings(space, lds_name, name, bits):
        expected = assign(0, bits, new) + (f" {assign(result, bits, old)}" if result else "")
        steps = [ADDRESSES, transfer(space, True, size, 8), instruction, transfer(space, False, size, 0)]
        yield f"{'; '.join(steps)} | {inputs} | {expected}"


def atomic_values():
    for row, bits, operands in itertools.product(ATOMICS + FLOAT_ATOMICS, [32, 64], ATOMIC_OPERANDS):
        suffix = {32: "f", 64: "d"}[bits] if row in FLOAT_ATOMICS else ""
        yield *row[:2], bits, *(f"{value}{suffix}" for value in (*operands, row[2](*operands)))


def atomic_cases():
    for space in ["flat", "global", "buffer", "ds"]:
        for values in atomic_values():
            yield from atomic_case(space, *values)
        for name, old, a, new in SIZED_ATOMICS:
            yield from atomic_case(space, None, name, 64 if name.endswith("64") else 32, old, a, 0, new)


def scalar_atomic_cases():
    for (prefix, base), (_, name, bits, old, a, b, new) in itertools.product(
        [("s", "s[22:23]"), ("s_buffer", "s[24:27]")], atomic_values()
    ):
        if name and not name.startswith("f"):
            size, dwords = ("dword", 1) if bits == 32 else ("dwordx2", 2)
            data = registers(8, dwords * (2 if name == "cmpswap" else 1), "s")
            steps = [
                f"s_store_{size} {registers(12, dwords, 's')}, s[22:23], 8",
                f"{prefix}_atomic_{name}{'_x2' * (bits == 64)} {data}, {base}, 8 glc",
                f"s_load_{size} {registers(14, dwords, 's')}, s[22:23], 8",
            ]
            inputs = " ".join(assign(at, bits, value, "s") for at, value in [(12, old), (8, a), (8 + dwords, b)])
            yield f"{'; '.join(steps)} | {inputs} exec=0 | {assign(8, bits, old, 's')} {assign(14, bits, new, 's')}"


def two_address_cases():
    """The ds_*_src2 atomics, whose operand is two dwords further on."""
    for name, _, bits, old, a, _, new in [*atomic_values(), ("add_f", None, 32, "1.0f", "2.0f", 0, "3.0f")]:
        if name and not name.startswith(("mskor", "cmpst")):
            operation, kind = name.replace("wrxchg", "write").split("_")
            steps = [
                "v_lshlrev_b32 v13, 4, v20; ds_write2_b64 v13, v[8:9], v[4:5] offset1:1",
                f"ds_{operation}_src2_{kind}{bits} v13 offset:2; ds_read_b64 v[0:1], v13",
            ]
            inputs = f"m0=-1 {assign(8, bits, old)} {assign(4, bits, a)}"
            yield f"{'; '.join(steps)} | {inputs} | {assign(0, bits, new)}"


def formatted_cases():
    """Four 16-bit signed integers in memory, as floats or halves in registers."""
    numbers = [-3, 2, 700, -9]
    packed = struct.unpack("2I", struct.pack("4h", *numbers))
    # 16_16_16_16 SSCALED, with the components in order: GCN's fields, and RDNA's numbers.
    resources = {"gfx[89]": 12 << 15 | 3 << 12, "gfx10": 0x31 << 24 | 68 << 12, "gfx1[12]": 0x31 << 24 | 54 << 12}
    # The manuals have a store take its selectors from the resource too. These swap the first and the third.
    for targets, resource in resources.items():
        store = "buffer_store_format_xyzw v[0:3], v13, s[24:27], 0 offen; flat_load_dwordx2 v[6:7], v[14:15]"
        start = f"[{targets}] {ADDRESSES}; s_mov_b32 s27, {resource | 0xF2E}"
        yield f"{start}; {store} | v0=1f v1=2f v2=3f v3=4f | v6=2,3 v7=4,1"
    for (targets, resource), prefix, is_half, count in itertools.product(
        resources.items(), ["buffer", "tbuffer"], [False, True], [1, 2, 3, 4]
    ):
        if is_half:
            targets = targets.replace("[89]", "9")
            halves = [f"{x}h" for x in numbers[:count]] + ["0xdead"]
            values = [f"{halves[at + 1]},{halves[at]}" for at in range(0, count, 2)]
        else:
            values = [f"{x}f" for x in numbers[:count]]
        name = f"format_{'d16_' * is_half}{'xyzw'[:count]} {registers(0, len(values))}, v13, s[24:27], 0"
        own_format = "format:[BUF_DATA_FORMAT_16_16_16_16,BUF_NUM_FORMAT_SSCALED]" * (prefix == "tbuffer")
        start = f"[{targets}] {ADDRESSES}; s_mov_b32 s27, {resource | 0xFAC}"
        memory = "flat_store_dwordx2 v[14:15], v[8:9]"
        held = " ".join(f"v{at}={value}" for at, value in enumerate(values))
        untouched = f"v{len(values)}=0xdeadbeef"
        given = f"v8={packed[0]} v9={packed[1]}"
        for among, loaded in [(WITHOUT_ECC, held), (WITH_ECC, other_half_zeroed(held))]:
            steps = f"{start.replace('[', '[' + among, 1)}; {memory}; {prefix}_load_{name} {own_format} offen"
            yield f"{steps} | {given} | {loaded} {untouched}"
        # A store fills the channels that it lacks with zero, or on RDNA 4 with its first.
        for among, filler in [("(?!gfx12)", 0), ("(?=gfx12)", numbers[0])]:
            low, high = struct.unpack("2I", struct.pack("4h", *numbers[:count], *[filler] * (4 - count)))
            steps = f"{start.replace('[', '[' + among, 1)}; {memory}; {prefix}_store_{name} {own_format} offen"
            yield f"{steps}; flat_load_dwordx2 v[6:7], v[14:15] | {held} | v6={low} v7={high}"
