"""Seeded sequences of arithmetic instructions, after which the JIT must leave the interpreter's very bits."""

import random
import re

from machines import opcodes_of

from cases import APART

VGPRS, SGPRS = range(12), range(8, 16)
ROW_BYTES = 256
EDGES = [0, 1, 0x80000000, 0xFFFFFFFF, 0x7F800000, 0x7FC00001, 0x7F800001, 0x7FF00000, 0x7C007E01, 0x007FFFFF]
# These are not arithmetic, or they reach other registers than they name.
OTHERS = r"dpp|quad_perm|mfma|mma|movrel|swaprel|acc|illegal|exec|cmpx|permlane|interp|pk32|pk16"
SCALAR_ARITHMETIC = r"s_(add|sub|mul|and|or|xor|not|lsh|ashr|bf|min|max|cmp|csel|abs|ff|bcnt|brev|sext|pack|cvt|fma)"


class Sequence:
    COUNT = 30  # In one kernel.
    POLICIES = ("always",)

    def __init__(self, source, machine, examples):
        self.source, self.machine, self.examples = source, machine, examples
        # The JIT leaves NaNs to the interpreter, so most sequences must start with none in any format.
        self.edginess = source.choice([0, 0, 0.002, 0.1])

    def word(self):
        if self.source.random() < self.edginess:
            return self.source.choice(EDGES)
        return self.source.getrandbits(32) & 0x87FF87FF | 0x38003800

    def other_register(self, match):
        file, first, last = match[1], match[2] or match[4], match[3] or match[4]
        count = int(last) - int(first) + 1
        pool = VGPRS if file == "v" else SGPRS
        start = self.source.choice(pool[: len(pool) - count + 1 : 1 if count == 1 else 2])
        return f"{file}[{start}:{start + count - 1}]" if match[2] else f"{file}{start}"

    def instruction(self):
        text = re.sub(r"\b([vs])(?:\[(\d+):(\d+)\]|(\d+))", self.other_register, self.source.choice(self.examples))
        text = re.sub(r"BYTE_0", lambda _: self.source.choice(["BYTE_1", "WORD_0", "WORD_1", "DWORD"]), text)
        # What a machine cannot encode is dropped later. The emulator refuses signs on packed numbers.
        signs = [] if re.search(r"cvt.*(pk|fp8|bf8|fp4)", text) else [r", -\1", r", |\1|"]
        others = [r", \1"] * 12 + [", s9", ", 3", ", 0.5", ", 0x7fffffff", *signs]
        return re.sub(r", (v\d+)\b(?!\.)", lambda match: match.expand(self.source.choice(others)), text)

    def body(self):
        lines = [self.instruction() for _ in range(self.source.randrange(3, 24))]
        assembled = self.machine.assemble(lines)
        lines = [line for line in lines if line in assembled]
        if self.source.random() < 0.6:
            return lines
        lines += ["s_sub_u32 s30, s30, 1", "s_cmp_lg_u32 s30, 0"]
        assembled = self.machine.assemble(lines)
        dwords = sum(assembled[line][1].count(",") + 1 for line in lines) // 4
        return ["s_mov_b32 s30, 4", APART, *lines, f"s_cbranch_scc1 {-dwords - 1}"]

    def lines(self, first_row):
        """They read and write the rows from that one on. v20 is four times the lane's number."""
        masks = [self.source.choice([-1, 0, 1, self.source.getrandbits(32)]) for _ in range(2)]
        exec_lo, exec_hi = masks if self.source.random() < 0.5 else (-1, -1)
        lines = [f"v_add_u32 v21, {first_row * ROW_BYTES}, v20"]
        lines += [f"global_load_dword v{number}, v21, s[22:23] offset:{number * ROW_BYTES}" for number in VGPRS]
        lines += [f"v_readlane_b32 s{number}, v0, {number}" for number in SGPRS]
        lines += ["v_readlane_b32 vcc_lo, v1, 0", "v_readlane_b32 vcc_hi, v1, 1"]
        lines += [f"s_mov_b32 exec_lo, {exec_lo}", f"s_mov_b32 exec_hi, {exec_hi}", APART, *self.body(), APART]
        lines += ["s_cselect_b32 s30, 1, 0", "s_mov_b64 exec, -1"]
        scalars = [*(f"s{number}" for number in SGPRS), "vcc_lo", "vcc_hi", "s30"]
        lines += [f"v_writelane_b32 v12, {name}, {lane}" for lane, name in enumerate(scalars)]
        return lines + [f"global_store_dword v21, v{at}, s[20:21] offset:{at * ROW_BYTES}" for at in [*VGPRS, 12]]


class ScalarFloats(Sequence):
    def __init__(self, source, machine, examples):
        super().__init__(source, machine, [text for text in examples if re.match(r"(v_)?s_\w+_f(16|32)", text)])

    def word(self):
        """Half of the sequences have many NaNs, each with bits of its own."""
        is_nan = self.edginess > 0 and self.source.random() < 0.4
        return super().word() | (0x7FC00000 if is_nan else 0)


def sequence_failures(kind, machine, seed):
    source = random.Random(f"{machine} {seed}")
    examples = [
        text
        for is_implemented, text in opcodes_of(machine.target)
        if is_implemented and re.match(f"v_|{SCALAR_ARITHMETIC}", text) and not re.search(OTHERS, text)
    ]
    # There are so many comparisons that they would crowd out the rest.
    examples = [text for text in examples if "cmp" not in text or source.random() < 0.2]
    words = (len(VGPRS) + 1) * 64
    sequences = [kind(source, machine, examples) for _ in range(kind.COUNT)]
    listings = [sequence.lines(number * words // 64) for number, sequence in enumerate(sequences)]
    given = [sequence.word() for sequence in sequences for _ in range(words)]
    lines = ["v_lshlrev_b32 v20, 2, v0", *(line for listing in listings for line in listing)]
    when = kind.POLICIES[seed // 2 % len(kind.POLICIES)]
    results = dict(machine.run(lines, len(given), given, turn=seed, keeps_denormals=seed % 3 != 0, when=when))

    found = []
    for level in [level for level in results if level.endswith(when)]:
        pairs = zip(results[level], results[level.replace(when, "off")], strict=True)
        if wrong := [(at, got, wanted) for at, (got, wanted) in enumerate(pairs) if got != wanted]:
            at, got, wanted = wrong[0]
            listing = listings[at // words]
            found.append(
                f"v{at % words // 64}[{at % 64}] is {got:#x}, not {wanted:#x} ({machine}, {level}, seed {seed})"
            )
            found += listing[listing.index(APART) - 2 : listing.index("s_mov_b64 exec, -1")]
    return found
