"""Writes a random kernel in C, against prelude.inc.

A kernel is a few phases with barriers between them. Each phase writes one side of the shared arrays
and reads the other, and each atomic counter takes only one commutative operation, so the result
does not depend on the order of the work-items.
"""

import random

VARIABLES = {"u8": 2, "u16": 2, "u32": 4, "u64": 2, "f16": 2, "f32": 3, "f64": 2, "u16x2": 1, "f16x2": 1}
INTEGERS = ["u8", "u16", "u32", "u32", "u64"]
FLOATS = ["f16", "f32", "f32", "f64"]
INTEGER_CONSTANTS = [0, 1, 2, 3, 7, 8, 16, 24, 31, 64, 255, 0xFF00, 0xFFFF, 0xFFFFFF, -1, -16, -17, 1 << 31]
FLOAT_CONSTANTS = ["0.0", "-0.0", "0.5", "1.0", "-1.0", "2.0", "4.0", "0.1", "3.25", "1000.0", "1e-5"]
INTEGER_CALLS = ["udiv", "urem", "sdiv", "srem", "umin", "umax", "smin", "smax"]
INTEGER_CALLS += ["uadd_sat", "usub_sat", "sadd_sat", "ssub_sat", "rotate"]
ATOMICS = ["add", "sub", "xor", "or", "max", "min", "and"]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.name = f"kernel_{seed}"
        self.functions = []
        self.side = 0
        self.loops = 0
        self.in_function = False

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def variable(self, kind):
        return f"s->{kind}_{self.random.randrange(VARIABLES[kind])}"

    def value(self, kind, depth):
        if depth <= 0 or self.random.random() < 0.1:
            return self.leaf(kind)
        make = self.vector if "x" in kind else self.float if kind in FLOATS else self.integer
        return f"(({kind})({make(kind, depth - 1)}))"

    def leaf(self, kind):
        if "x" in kind or self.random.random() < 0.6:
            return self.variable(kind)
        # Values that are the same in all lanes bring in the scalar unit.
        uniform = f"load_pair(p.in, p.group + {self.random.randrange(900)})"
        if kind in FLOATS:
            return self.pick(f"(({kind}){self.pick(*FLOAT_CONSTANTS)})", f"as_{kind}({uniform})")
        constant = self.pick(*INTEGER_CONSTANTS, lambda: self.random.getrandbits(63))
        return f"(({kind}){self.pick(f'{constant}L', f'{constant}L', uniform, 'p.item')})"

    def integer(self, kind, depth):
        def a():
            return self.value(kind, depth)

        def word():
            return self.value("u32", depth)

        bits, signed = int(kind[1:]), "i" + kind[1:]
        other, real = self.pick(*INTEGERS), self.pick(*FLOATS)
        return self.pick(
            lambda: f"{a()} {self.pick(*'+-*&|^')} {a()}",
            lambda: f"{a()} {self.pick(*'+-*&|^')} {self.pick('', '~', '-')}{a()}".replace("--", "- -"),
            lambda: f"{a()} * {a()} + {a()}",
            lambda: f"{self.pick('', f'({signed})')}{a()} >> ({word()} % {bits})",
            lambda: f"{a()} << ({word()} % {bits})",
            lambda: f"({a()} >> {self.random.randrange(bits)}) & {self.pick(15, 255, 0x3FF, 0xFFFF)}",
            lambda: f"{self.pick(*INTEGER_CALLS)}_{kind}({a()}, {a()})",
            lambda: f"{self.pick(*INTEGER_CALLS)}_{kind}({a()}, {a()})",
            lambda: f"{self.pick('__builtin_popcountg', f'reverse_{kind}', '__builtin_bswap32')}({a()})",
            lambda: f"__builtin_{self.pick('clzg', 'ctzg')}({a()}, {bits})",
            lambda: f"({self.pick('u', 'i')}{other[1:]}){self.value(other, depth)}",
            lambda: f"((u64){word()} * {word()}) >> {self.pick(0, 32)}",
            lambda: f"((i64)(i32){word()} * (i32){word()}) >> {self.pick(0, 32)}",
            lambda: f"({word()} & 0xffffff) * ({word()} >> 8)",
            lambda: f"{self.pick('bits', 'to_i32', 'to_u32', 'to_i64')}_{real}({self.value(real, depth)})",
            lambda: f"bits_u16x2({self.value('u16x2', depth)})",
            lambda: f"{self.condition(depth)} ? {a()} : {a()}",
            lambda: self.memory(depth),
            lambda: self.call(depth),
        )

    def memory(self, depth):
        index, element = self.value("u32", depth), self.pick("u8", "i8", "u16", "i16", "u32")
        choices = [
            f"((const {element}*)p.in)[{index} % INPUTS]",
            f"load_unaligned((const u8*)p.in + {index} % INPUTS)",
            f"p.shared->{self.pick('words', 'longs', 'bytes')}[{1 - self.side}][{index} % BLOCK]",
            f"p.shared->words[{1 - self.side}][(p.item + {self.random.randrange(9)}) % BLOCK]",
        ]
        if not self.in_function:
            # The last one is a flat pointer that differs in its kind from lane to lane.
            choices += [
                f"(({element}*)array)[{index} % 24]",
                f"load_unaligned((u8*)array + {index} % 90)",
                f"table[{self.pick(index, 'p.group')} % 16]",
                f"(p.item % 3 == 0 ? array : p.item % 3 == 1 ? p.in : p.shared->words[{1 - self.side}])[{index} % 24]",
            ]
        return self.pick(*choices)

    def call(self, depth):
        argument = self.value("u32", depth)
        if self.in_function:
            return f"recurse({argument} % 5, {self.variable('u32')})"
        # A copy of the state goes in by pointer, so the callee's changes have no order to depend on.
        names = [self.function() for _ in range(self.pick(1, 2))]
        callee = names[0] if len(names) == 1 else f"({argument} & 4 ? {names[0]} : {names[1]})"
        return f"{callee}(*s, p)"

    def function(self):
        self.in_function = True
        body = self.statements(3, 1)
        self.in_function = False
        name = f"{self.name}_function_{len(self.functions)}"
        self.functions.append(
            f"CALLED u32 {name}(State copy, Place p) {{\nState* s = &copy;\n{body}return s->hash;\n}}\n"
        )
        return name

    def float(self, kind, depth):
        def a():
            return self.value(kind, depth)

        integer = self.pick(*INTEGERS)
        return self.pick(
            lambda: f"{a()} {self.pick(*'+-*')} {a()}",
            lambda: f"divide_{kind}({a()}, {a()})",
            lambda: f"{a()} {self.pick(*'+-*')} {self.pick('-', '__builtin_elementwise_abs')}({a()})",
            lambda: f"fma_{kind}({a()}, {a()}, {a()})",
            lambda: f"{self.pick('min', 'max', 'sign')}_{kind}({a()}, {a()})",
            lambda: f"unsigned_zero_{kind}(clamp_{kind}({a()}))",
            lambda: f"__builtin_elementwise_{self.pick('floor', 'ceil', 'trunc', 'roundeven', 'round', 'sqrt')}({a()})",
            lambda: f"__builtin_ldexp({a()}, (i32)({self.value('u32', depth)} % 64) - 40)",
            lambda: self.value(self.pick(*FLOATS), depth),
            lambda: f"({self.pick('u', 'i')}{integer[1:]}){self.value(integer, depth)}",
            lambda: f"as_{kind}({self.value('u' + kind[1:], depth)})",
            lambda: f"{self.value('f16x2', depth)}.{self.pick('x', 'y')}",
            lambda: f"{self.condition(depth)} ? {a()} : {a()}",
        )

    def vector(self, kind, depth):
        def a():
            return self.value(kind, depth) + self.pick("", "", ".yx", ".xx", ".yy")

        choices = [
            lambda: f"{a()} {self.pick(*'+-*')} {a()}",
            lambda: f"({kind}){{{self.value(kind[:3], depth)}, {self.value(kind[:3], depth)}}}",
        ]
        if kind == "f16x2":
            return self.pick(*choices, lambda: f"{a()} * -{a()}")
        cast = self.pick("(u16x2)", "(i16x2)")
        return self.pick(
            *choices,
            lambda: f"{cast}{a()} {self.pick('<<', '>>')} ({cast}{a()} & 15)",
            lambda: f"__builtin_elementwise_{self.pick('min', 'max', 'add_sat', 'sub_sat')}({cast}{a()}, {cast}{a()})",
        )

    def condition(self, depth):
        kind = self.pick(*INTEGERS, *FLOATS)
        cast = f"(i{kind[1:]})" if kind in INTEGERS and self.random.random() < 0.5 else ""
        a, b = self.value(kind, depth - 1), self.value(kind, depth - 1)
        test = f"{self.pick('', '!')}({cast}{a} {self.pick('<', '<=', '>', '>=', '==', '!=')} {cast}{b})"
        if kind in FLOATS and self.random.random() < 0.2:
            test = f"__builtin_isfpclass({a}, {self.random.randrange(1024) & ~0x63 | self.pick(0, 0x60)})"
        if depth > 0 and self.random.random() < 0.25:
            return f"({test} {self.pick('&&', '||', '^')} {self.condition(depth - 1)})"
        return test

    def assignment(self):
        kind = self.pick(*VARIABLES, "u32", "f32")
        target = self.variable(kind)
        if kind == "f16x2":
            bits = f"bits_f16({target}.x) * 65537UL + bits_f16({target}.y)"
        else:
            bits = target if kind in INTEGERS else f"bits_{kind}({target})"
        return f"{target} = {self.value(kind, 3)};\ns->hash = mix(s->hash, {bits});\n"

    def store(self):
        value, index = self.value("u32", 2), self.value("u32", 1)
        counter = self.random.randrange(16)
        operation = ATOMICS[counter % len(ATOMICS)]
        return self.pick(
            f"(({self.pick('u8', 'u16', 'u32')}*)array)[{index} % 24] = {value};\n",
            f"table[{self.pick(index, 'p.group')} % 16] = {value};\n",
            f"p.shared->{self.pick('words', 'longs', 'bytes')}[{self.side}][p.item] = {value};\n",
            # With a constant, it could become an atomic load, which --check takes for a plain one.
            f"__atomic_fetch_{operation}(&p.{self.pick('', 'shared->')}counters[{counter}], "
            f"{value} ^ p.group, __ATOMIC_RELAXED);\n",
        )

    def control(self, depth):
        def body():
            return self.statements(self.random.randint(1, 2), depth - 1)

        def loop():
            self.loops += 1
            i, count = f"turn{self.loops}", self.pick(lambda: f"{self.value('u32', 1)} % 5", "p.group + 2")
            leave = f"if ({self.condition(1)}) {self.pick('break', 'continue')};\n"
            return f"for (u32 {i} = {count}; {i} > 0; --{i}) {{\ns->u32_1 += {i};\n{body()}{leave}{body()}}}\n"

        return self.pick(
            lambda: f"if ({self.condition(2)}) {{\n{body()}}}\n",
            lambda: f"if ({self.condition(2)}) {{\n{body()}}} else {{\n{body()}}}\n",
            lambda: (
                f"switch ({self.value('u32', 1)} % 4) {{\n"
                f"case 0:\n{body()}case 1:\n{body()}break;\ncase 3:\n{body()}}}\n"
            ),
            loop,
        )

    def statements(self, count, depth):
        def one():
            roll = self.random.random()
            if roll < 0.25 and depth > 0:
                return self.control(depth)
            return self.store() if roll > 0.8 and not self.in_function else self.assignment()

        return "".join(one() for _ in range(count))

    def kernel(self):
        phases = []
        for number in range(2):
            self.side = number % 2
            body = self.statements(8, 2)
            phases.append(
                f"INLINE void {self.name}_phase_{number}(State* s, Place p) {{\nu32 array[24];\nu32x16 table;\n"
                "for (u32 i = 0; i < 24; ++i) array[i] = table[i % 16] = p.in[p.item + i * 7];\n"
                f"{body}s->hash = mix(s->hash, array[s->hash % 24] + table[s->hash % 16]);\n}}\n"
            )
        calls = "".join(f"PHASE({self.name}_phase_{number})\n" for number in range(len(phases)))
        entry = f"KERNEL({self.name})(const u32* in, u32* out) {{\nPLACES\nPHASE(start)\n{calls}FINISH\n}}\n"
        return '#include "prelude.inc"\n' + "".join(self.functions + phases) + entry
