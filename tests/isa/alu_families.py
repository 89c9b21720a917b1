"""Cases for the regular families of ALU instructions, from the manual's definitions written out in Python."""

import itertools
import math
import operator

from cases import assign, registers, unsigned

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

SUFFIXES = {16: "h", 32: "f", 64: "d"}


def logic_cases():
    a, b = 0xC0000000C, 0xA0000000A
    for name, function in LOGIC.items():
        yield f"s_{name}_b32 s8, s10, s12 | s10={a} s12={b} | s8={function(a, b)} scc=1"
        yield f"s_{name}_b64 s[8:9], s[10:11], s[12:13] | s10:11={a} s12:13={b} | s8:9={function(a, b)} scc=1"
    for name, function in EXEC_LOGIC.items():
        inputs, result = f"s10:11={a} exec={b}", function(a, b)
        yield f"s_{name}_saveexec_b64 s[8:9], s[10:11] | {inputs} | s8:9={b} exec={result} scc=1"
        yield f"[/32] s_{name}_saveexec_b32 s8, s10 | {inputs} | s8={b} s9=0xdeadbeef exec_lo={result} scc=1"
        if name.startswith("andn"):
            yield f"[/32] s_{name}_wrexec_b32 s8, s10 | {inputs} | s8={result} exec_lo={result} scc=1"
            yield f"s_{name}_wrexec_b64 s[8:9], s[10:11] | {inputs} | s8:9={result} exec={result} scc=1"


def scalar_comparison_cases():
    for (name, test), sign, (a, b) in itertools.product(ORDERED_TESTS.items(), "iu", [(-1, 1), (1, 1), (1, 2)]):
        holds = int(test(a, b) if sign == "i" else test(unsigned(a), unsigned(b)))
        yield f"s_cmp_{name}_{sign}32 s8, {b} | s8={a} scc={1 - holds} | scc={holds}"
        yield f"s_cmpk_{name}_{sign}32 s8, {b} | s8={a} scc={1 - holds} | scc={holds}"
    for (name, test), bits, a in itertools.product(FLOAT_TESTS.items(), [16, 32], [-1, 1, 2, math.nan]):
        if name not in ("f", "tru"):
            holds = int(test(a, 1))
            yield f"s_cmp_{name}_f{bits} s8, 1.0 | s8={a}{SUFFIXES[bits]} scc={1 - holds} | scc={holds}"
    yield "s_cmpk_eq_i32 s8, 0xffff | s8=-1 | scc=1"
    yield "s_cmpk_eq_u32 s8, 0xffff | s8=0xffff | scc=1"


def vector_comparison_cases():
    for kind, bits in itertools.product("iuf", [16, 32, 64]):
        suffix = SUFFIXES[bits] if kind == "f" else ""
        pairs = [(-1, 1), (1, 1), (2, 1)] + [(math.nan, 1)] * (kind == "f")
        operands = f"{registers(0, 1 + bits // 64)}, {registers(2, 1 + bits // 64)}"
        for (name, test), (a, b) in itertools.product((FLOAT_TESTS if kind == "f" else INTEGER_TESTS).items(), pairs):
            mask = 0xF0 * (test(unsigned(a), unsigned(b)) if kind == "u" else test(a, b))
            inputs = f"{assign(0, bits, f'{a}{suffix}')} {assign(2, bits, f'{b}{suffix}')} vcc=-1 exec=0xf0"
            both = f"v_cmp_{name}_{kind}{bits} vcc, {operands}; v_cmpx_{name}_{kind}{bits} s[8:9], {operands}"
            yield f"[gfx[89]] {both} | {inputs} | vcc={mask} s8:9={mask} exec={mask}"
            # On RDNA, cmpx has no other destination than EXEC.
            both = f"v_cmp_{name}_{kind}{bits} vcc, {operands}; v_cmpx_{name}_{kind}{bits} {operands}"
            yield f"[gfx1.*/64] {both} | {inputs} | vcc={mask} exec={mask}"
            yield f"[/32] {both} | {inputs} | vcc_lo={mask} vcc_hi=-1 exec_lo={mask}"


def ordered(x):
    return x, math.copysign(1, x)


def number_first(choose):
    return lambda a, b: b if math.isnan(a) else a if math.isnan(b) else choose(a, b, key=ordered)


def nan_first(choose):
    return lambda a, b: math.nan if math.isnan(a + b) else choose(a, b, key=ordered)


def extreme_cases():
    """The names of the smaller and the larger, of the same for three, and of one after the other."""
    families = [
        (number_first, "min max min3 max3 minmax maxmin"),
        (number_first, "min_num max_num min3_num max3_num minmax_num maxmin_num"),
        (nan_first, "minimum maximum minimum3 maximum3 minimummaximum maximumminimum"),
    ]
    triples = [(1.0, -2.0, 0.5), (-0.0, 0.0, 3.0), (math.nan, 2.0, -1.0), (4.0, 3.0, math.nan), (1.0, 2.0, 5.0)]
    for (rule, names), (bits, suffix), (a, b, c) in itertools.product(families, SUFFIXES.items(), triples):
        low, high = rule(min), rule(max)
        results = [
            low(a, b),
            high(a, b),
            low(low(a, b), c),
            high(high(a, b), c),
            high(low(a, b), c),
            low(high(a, b), c),
        ]
        inputs = " ".join(assign(2 + 2 * at, bits, f"{x}{suffix}") for at, x in enumerate([a, b, c]))
        for index, (name, result) in enumerate(zip(names.split(), results, strict=True)):
            if bits == 64 and index >= 2:
                continue
            operands = ", ".join(registers(2 * at, 1 + bits // 64) for at in range(3 if index < 2 else 4))
            mnemonic = f"{name}_f{bits}"
            yield f"v_{mnemonic} {operands} | v0=0 {inputs} | {assign(0, bits, f'{result}{suffix}')}"
            if bits == 16 and (index < 2 or name.endswith("mum3")):
                yield f"v_pk_{mnemonic} {operands} | v2={a}h,1.0h v4={b}h,1.0h v6={c}h,1.0h | v0={result}h,1.0h"
            if bits < 64 and index < 2:
                yield f"s_{mnemonic} s8, s9, s10 | s9={a}{suffix} s10={b}{suffix} | s8={result}{suffix}"


def scalar_float_cases():
    binary = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "fmac": lambda a, b: a * b + 4}
    unary = {"ceil": math.ceil, "floor": math.floor, "trunc": math.trunc, "rndne": round}
    approximate = {"exp": 16, "log": 2, "rcp": 0.25, "rsq": 0.5, "sqrt": 2}
    for bits, suffix in [(16, "h"), (32, "f")]:
        for name, function in binary.items():
            inputs = f"s8=4.0{suffix} s9=1.5{suffix} s10=-3.0{suffix} exec=0"
            yield f"s_{name}_f{bits} s8, s9, s10 | {inputs} | s8={function(1.5, -3)}{suffix} exec=0"
        for (name, function), x in itertools.product(unary.items(), [-2.5, 3.5]):
            yield f"s_{name}_f{bits} s8, s9 | s9={x}{suffix} | s8={function(x)}{suffix}"
        for name, result in approximate.items():
            yield f"v_s_{name}_f{bits} s8, -s9 | s9=-4.0{suffix} | s8={result}{suffix}"


def dual_issue_cases():
    """Every pair. Each half reads the other's destination, which holds 2 as the other operand holds 3."""
    halves = {
        "add_f32 {}, {}, {}": "5.0f",
        "sub_f32 {}, {}, {}": "-1.0f",
        "subrev_f32 {}, {}, {}": "1.0f",
        "mul_f32 {}, {}, {}": "6.0f",
        "mul_dx9_zero_f32 {}, {}, {}": "6.0f",
        "fmac_f32 {}, {}, {}": "8.0f",
        "fmaak_f32 {}, {}, {}, 0x41200000": "16.0f",
        "fmamk_f32 {}, {}, 0x41200000, {}": "23.0f",
        "min_f32 {}, {}, {}": "2.0f",
        "max_f32 {}, {}, {}": "3.0f",
        "mov_b32 {}, {}": "2.0f",
        "cndmask_b32 {}, {}, {}": "3.0f",
        # The high halves are 2 and 2.125 as f16, and 2 and 3 as bf16.
        "dot2acc_f32_f16 {}, {}, {}": "6.25f",
        "dot2acc_f32_bf16 {}, {}, {}": "8.0f",
    }
    second_only = {
        "add_nc_u32 {}, {}, {}": "0x80400000",
        "and_b32 {}, {}, {}": "2.0f",
        "lshlrev_b32 {}, {}, {}": "3.0f",
    }
    for (x, first), (y, second) in itertools.product(halves.items(), (halves | second_only).items()):
        both = f"v_dual_{x.format('v0', 'v1', 'v2')} :: v_dual_{y.format('v1', 'v0', 'v3')}"
        yield f"[/32] {both} | v0=2.0f v1=2.0f v2=3.0f v3=3.0f vcc=-1 | v0={first} v1={second}"
