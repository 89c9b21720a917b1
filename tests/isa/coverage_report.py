"""The text of docs/isa-coverage.md."""

import re
import textwrap
from dataclasses import dataclass

from machines import MACHINES, mnemonics_in, opcodes_of
from suite import executed_on

GRAPHICS = re.compile(r"exp(ort)?$|v_interp_|l?ds_(param|direct)_load")

INTRODUCTION = """# Instruction coverage

The `isa` test generates this page from LLVM's opcode tables, and fails if it is out of date.
`UPDATE=1 ctest --preset default -R isa` rewrites it.

Export and interpolation instructions are left out, as are RDNA 4's matrix shapes on gfx1250, where the
emulator refuses them. An instruction is a mnemonic. An encoding is
one of LLVM's opcodes, which also tell apart VOP3, DPP, SDWA, ways of addressing and dual-issue pairs.
"Tested" means that a case of the `isa` test runs the instruction on that target, and checks its result.

| target | instructions | implemented | tested | encodings | implemented |
|---|---|---|---|---|---|
"""


@dataclass
class Coverage:
    decodable: set[str]
    implemented: set[str]
    tested: set[str]
    encodings: list[bool]


def coverage_of(target):
    opcodes = [(is_there, mnemonics_in(text)) for is_there, text in opcodes_of(target)]
    opcodes = [(is_there, names) for is_there, names in opcodes if not GRAPHICS.match(names[0])]
    implemented = {name for is_there, names in opcodes if is_there for name in names}
    executed = set().union(*(executed_on(machine) for machine in MACHINES if machine.target == target))
    decodable = {name for _, names in opcodes for name in names}
    return Coverage(decodable, implemented, executed & implemented, [is_there for is_there, _ in opcodes])


def all_coverage():
    return {target: coverage_of(target) for target in dict.fromkeys(machine.target for machine in MACHINES)}


def never_tested(coverage):
    return (
        set()
        .union(*(one.implemented for one in coverage.values()))
        .difference(*(one.tested for one in coverage.values()))
    )


def listing(names):
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(names)) + ".", 110) + "\n"


def report(coverage):
    def share(count, total):
        return f"{count} ({count / total:.1%})"

    text = INTRODUCTION
    for target, one in coverage.items():
        total = len(one.decodable)
        cells = [target, total, share(len(one.implemented), total), share(len(one.tested), total)]
        cells += [len(one.encodings), share(sum(one.encodings), len(one.encodings))]
        text += f"| {' | '.join(map(str, cells))} |\n"
    missing = set().union(*(one.decodable - one.implemented for one in coverage.values()))
    text += f"\n## Not implemented\n\n{listing(missing)}"
    text += "\n## Tested only in whole kernels\n\nThese end the wave, or deal with the host or with other waves.\n\n"
    return text + listing(never_tested(coverage))
