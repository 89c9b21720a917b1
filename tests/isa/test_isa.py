"""Each instruction against the ISA manual: from the tables beside this file, and for the regular
families, from the manual's definitions written out in Python."""

import itertools
import math
import operator
import re
import unittest
from pathlib import Path

from cases import failures, spelled_alike_on

LOGIC = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
}
EXEC_LOGIC = LOGIC | {"andn1": lambda a, b: ~a & b, "orn1": lambda a, b: ~a | b}
ORDER = {"lt": operator.lt, "eq": operator.eq, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
INTEGER_TESTS = ORDER | {"ne": operator.ne, "f": lambda a, b: False, "t": lambda a, b: True}
ORDERED_TESTS = ORDER | {"lg": lambda a, b: a < b or a > b}
FLOAT_TESTS = (
    ORDERED_TESTS
    | {f"n{name}": lambda a, b, test=test: not test(a, b) for name, test in ORDERED_TESTS.items()}
    | {"o": lambda a, b: not math.isnan(a + b), "u": lambda a, b: math.isnan(a + b)}
    | {"f": lambda a, b: False, "tru": lambda a, b: True}
)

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
ATOMIC_OPERANDS = [(-3, 6, 9), (6, -3, 6), (0, 0, 5)]


def unsigned(value):
    return value % 2**64


def registers(first, dwords):
    return f"v[{first}:{first + dwords - 1}]"


def assign(first, bits, value):
    return f"v{first}:{first + 1}={value}" if bits == 64 else f"v{first}={value}"


def table(name):
    lines = (Path(__file__).parent / f"{name}.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def logic_cases():
    a, b = 0xC0000000C, 0xA0000000A
    for name, function in LOGIC.items():
        yield f"s_{name}_b32 s8, s10, s12 | s10={a} s12={b} | s8={function(a, b)} scc=1"
        yield f"s_{name}_b64 s[8:9], s[10:11], s[12:13] | s10:11={a} s12:13={b} | s8:9={function(a, b)} scc=1"
    for name, function in EXEC_LOGIC.items():
        inputs, result = f"s10:11={a} exec={b}", function(a, b)
        yield f"s_{name}_saveexec_b64 s[8:9], s[10:11] | {inputs} | s8:9={b} exec={result} scc=1"
        if name.startswith("andn"):
            yield f"s_{name}_wrexec_b64 s[8:9], s[10:11] | {inputs} | s8:9={result} exec={result} scc=1"


def scalar_comparison_cases():
    for (name, test), sign, (a, b) in itertools.product(ORDERED_TESTS.items(), "iu", [(-1, 1), (1, 1), (1, 2)]):
        holds = int(test(a, b) if sign == "i" else test(unsigned(a), unsigned(b)))
        yield f"s_cmp_{name}_{sign}32 s8, {b} | s8={a} scc={1 - holds} | scc={holds}"
        yield f"s_cmpk_{name}_{sign}32 s8, {b} | s8={a} scc={1 - holds} | scc={holds}"
    yield "s_cmpk_eq_i32 s8, 0xffff | s8=-1 | scc=1"
    yield "s_cmpk_eq_u32 s8, 0xffff | s8=0xffff | scc=1"


def vector_comparison_cases():
    for kind, bits in itertools.product("iuf", [16, 32, 64]):
        suffix = {16: "h", 32: "f", 64: "d"}[bits] if kind == "f" else ""
        pairs = [(-1, 1), (1, 1), (2, 1)] + [(math.nan, 1)] * (kind == "f")
        operands = f"{registers(0, 1 + bits // 64)}, {registers(2, 1 + bits // 64)}"
        for (name, test), (a, b) in itertools.product((FLOAT_TESTS if kind == "f" else INTEGER_TESTS).items(), pairs):
            mask = 0xF0 * (test(unsigned(a), unsigned(b)) if kind == "u" else test(a, b))
            inputs = f"{assign(0, bits, f'{a}{suffix}')} {assign(2, bits, f'{b}{suffix}')} vcc=-1 exec=0xf0"
            both = f"v_cmp_{name}_{kind}{bits} vcc, {operands}; v_cmpx_{name}_{kind}{bits} s[8:9], {operands}"
            yield f"{both} | {inputs} | vcc={mask} s8:9={mask} exec={mask}"


def transfer(space, is_store, names, first):
    name = names[0] if space == "ds" else names[1]
    verb = ["read", "write"][is_store] if space == "ds" else ["load", "store"][is_store]
    dwords = int(names[1][-1]) if "dwordx" in names[1] else 1
    return f"{space}_{verb}_{name} " + ADDRESSING[space][is_store].format(registers(first, dwords))


def transfer_cases():
    whole = LOADS[-1]
    # A full EXEC takes the contiguous and interleaved paths, and a partial one the scattered path.
    for space, exec_mask in itertools.product(ADDRESSING, [-1, 1 << 40]):

        def case(expected, *instructions, exec_mask=exec_mask):
            expected = expected if exec_mask == -1 else expected.replace("=", "[40]=")
            return f"{ADDRESSES}; {'; '.join(instructions)} | {DATA} exec={exec_mask} | {expected}"

        for load in LOADS:
            yield case(load[2], transfer(space, True, whole, 4), transfer(space, False, load, 0))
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
        mnemonic = f"{space}_atomic_{name}" + "_x2" * (bits == 64)
        operands = ADDRESSING[space][1].format(registers(4, dwords * (2 if name == "cmpswap" else 1)))
        yield f"{mnemonic} {operands}", None
        yield (
            (f"{mnemonic} {operands} glc", 4)
            if space == "buffer"
            else (f"{mnemonic} {registers(2, dwords)}, {operands} glc", 2)
        )


def atomic_cases():
    floats = [
        ("min_f", None, lambda old, a, b: min(old, a)),
        ("max_f", None, lambda old, a, b: max(old, a)),
        ("cmpst_f", None, lambda old, a, b: b if old == a else old),
    ]
    spaces = ["flat", "global", "buffer", "ds"]
    for space, (lds_name, name, function), bits, (old, a, b) in itertools.product(
        spaces, ATOMICS + floats, [32, 64], ATOMIC_OPERANDS
    ):
        suffix = {32: "f", 64: "d"}[bits] if lds_name and lds_name.endswith("_f") else ""
        size = LOADS[-4 + bits // 64]
        inputs = " ".join(assign(at, bits, f"{value}{suffix}") for at, value in [(8, old), (4, a), (4 + bits // 32, b)])
        for instruction, result in atomic_spellings(space, lds_name, name, bits):
            expected = assign(0, bits, f"{function(old, a, b)}{suffix}")
            if result:
                expected += " " + assign(result, bits, f"{old}{suffix}")
            steps = [ADDRESSES, transfer(space, True, size, 8), instruction, transfer(space, False, size, 0)]
            yield f"{'; '.join(steps)} | {inputs} | {expected}"


class Instructions(unittest.TestCase):
    def check(self, cases, target="gfx906"):
        cases = list(cases)
        self.assertTrue(cases)
        found = failures(cases, target)
        if found:
            self.fail("\n" + "\n".join(found[:40]))

    def test_tables(self):
        for name in ["scalar", "integer", "float", "lanes", "memory"]:
            with self.subTest(name):
                self.check(table(name))

    def test_tables_of_one_target(self):
        for target in ["gfx803", "gfx900", "gfx908", "gfx90a", "gfx942"]:
            with self.subTest(target):
                self.check(table(target), target)

    def test_other_targets_agree_where_they_spell_alike(self):
        alu = [case for name in ["scalar", "integer", "float", "lanes"] for case in table(name)]
        for target in ["gfx803", "gfx908", "gfx90a", "gfx942"]:
            cases = [*alu, *vector_comparison_cases()]
            if target == "gfx803":
                # There these zero the high half, as its own table checks.
                cases = [case for case in cases if not re.search(r"v_(ma[cd]|fma|div_fixup)\w*_[fiu]16", case)]
            else:
                cases += [*transfer_cases(), *atomic_cases()]
            with self.subTest(target):
                self.check(spelled_alike_on(target, cases), target)

    def test_logic(self):
        self.check(logic_cases())

    def test_comparisons(self):
        self.check([*scalar_comparison_cases(), *vector_comparison_cases()])

    def test_loads_and_stores(self):
        self.check(transfer_cases())

    def test_atomics(self):
        self.check(atomic_cases())

    def test_a_wrong_expectation_is_noticed(self):
        self.assertEqual(len(failures(["v_add_u32 v0, 1, v20 |  | v0[3]=5 v0[4]=5"], "gfx906")), 3)


if __name__ == "__main__":
    unittest.main()
