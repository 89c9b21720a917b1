#!/usr/bin/env python3
"""Plants bugs in kernels at random, and counts how often `wavekiln compare` names the changed instruction.

    scripts/plant_bugs.py [--count 20] [--seed 1] [--least N] [--triton FOLDER] [PROGRAM...]

Each bug is a wrong offset, register, constant or order of operands. It is hidden by giving the VGPRs other numbers and
by swapping independent instructions, which alone must leave the results as they were. A change that leaves them so too
is no bug, and another is drawn. A PROGRAM has one kernel for one target. FOLDER holds the acceptance cases for Triton.
wavekiln is taken from the PATH.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

VGPRS = re.compile(r"\bv(?:(\d+)\b|\[(\d+):(\d+)\])")
REGISTERS = re.compile(r"\b([vsa])(?:(\d+)\b|\[(\d+):(\d+)\])")
INSTRUCTION = re.compile(r"\t(s|v|ds|global|buffer|flat|scratch)_\w+")
# These touch only the registers that they name.
PLAIN = re.compile(r"\t(v_(?!cmp|readl|readfirst|writel|perml|div_|swap|movrel|dual)|s_mov_b|s_movk|s_mul_i)")
HIDDEN_STATE = re.compile(r"vcc|exec|m0|dpp")
CONTROL = re.compile(r"\ts_(wait|nop|delay|clause|c?branch|barrier|setprio|sendmsg|endpgm|code_end|set_inst)")
NUMBER = re.compile(r"(?<=, )(0x[\da-f]+|\d+)(?=$|,| )")
NUMPY_TYPES = {"fp16": "<f2", "fp32": "<f4", "i8": "|i1", "i32": "<i4"}


@dataclass(frozen=True)
class Subject:
    name: str
    file: Path
    arguments: list[str]


def wavekiln(*words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["wavekiln", *map(str, words)], capture_output=True, text=True, check=False)


def triton_subjects(cases: Path, scratch: Path) -> Iterator[Subject]:
    for description in sorted(cases.glob("*/case.json")):
        folder, case = description.parent, json.loads(description.read_text())
        values = []
        for argument in case["args"]:
            if "scalar" in argument:
                values.append(f"{argument['scalar'].replace('fp', 'f')}:{argument['value']}")
                continue
            data, kind = (folder / f"{argument['name']}.bin").read_bytes(), NUMPY_TYPES[argument["buffer"]]
            header = f"{{'descr': '{kind}', 'fortran_order': False, 'shape': ({len(data) // int(kind[2])},), }}"
            array = scratch / f"{folder.name}-{argument['name']}.npy"
            array.write_bytes(b"\x93NUMPY\x01\x00\x76\x00" + header.ljust(117).encode() + b"\n" + data)
            values.append(str(array))
        for target, shape in case["targets"].items():
            arguments = ["--grid", ",".join(map(str, case["grid"])), "--block", str(shape["block"])]
            arguments += ["--lds", str(shape["dynamic_lds"])]
            arguments += [word for value in [*values, "null", "null"] for word in ("--arg", value)]
            yield Subject(f"{folder.name} {target}", folder / f"{target}.hsaco", arguments)


def numbers_of(first: str | None, low: str | None, high: str | None) -> range:
    return range(int(first or low or 0), int(first or high or 0) + 1)


def rename(lines: list[str], chance: random.Random) -> list[str]:
    """Shuffles the runs of VGPRs that some operand names together. The first has the work-item's id, and stays."""
    named = [numbers_of(*found.groups()) for line in lines if INSTRUCTION.match(line) for found in VGPRS.finditer(line)]
    joined = {number for numbers in named for number in numbers[1:]}
    runs: list[list[int]] = []
    for number in range(max(numbers[-1] for numbers in named) + 1):
        if number in joined:
            runs[-1].append(number)
        else:
            runs.append([number])
    # Operands have to keep their alignment and their banks.
    new = {number: number for number in runs[0]}
    for run in chance.sample(runs[1:], len(runs) - 1):
        taken = set(new.values())
        start = next(at for at in range(run[0] % 4, 1024, 4) if taken.isdisjoint(range(at, at + len(run))))
        new |= {number: start + offset for offset, number in enumerate(run)}
    # Some instructions reach only 128 registers. With no room for gaps, runs of the same shape change places.
    if max(new.values()) >= 128:
        for shape in sorted({(len(run), run[0] % 4, run[-1] // 128) for run in runs[1:]}):
            alike = [run for run in runs[1:] if (len(run), run[0] % 4, run[-1] // 128) == shape]
            for run, other in zip(alike, chance.sample(alike, len(alike)), strict=True):
                new |= dict(zip(run, other, strict=True))

    def renamed(found: re.Match[str]) -> str:
        return re.sub(r"\d+", lambda number: str(new[int(number[0])]), found[0])

    return [VGPRS.sub(renamed, line) if INSTRUCTION.match(line) else line for line in lines]


def registers_in(text: str) -> set[tuple[str, int]]:
    return {(found[1], number) for found in REGISTERS.finditer(text) for number in numbers_of(*found.groups()[1:])}


def may_swap(first: str, second: str) -> bool:
    def results(line: str) -> set[tuple[str, int]]:
        return registers_in(",".join(line.split(",")[: 2 if re.search(r"_co_|v_mad_(co_)?[iu]64", line) else 1]))

    if not all(PLAIN.match(line) and not HIDDEN_STATE.search(line) for line in (first, second)):
        return False
    return results(first).isdisjoint(registers_in(second)) and results(second).isdisjoint(registers_in(first))


def reorder(lines: list[str], chance: random.Random) -> list[str]:
    lines = lines.copy()
    for _ in range(4 * len(lines)):
        at = chance.randrange(len(lines) - 1)
        if may_swap(lines[at], lines[at + 1]):
            lines[at], lines[at + 1] = lines[at + 1], lines[at]
    return lines


def replace_one(pattern: re.Pattern[str], line: str, chance: random.Random, make: Callable[[str], str]) -> str:
    if not (places := list(pattern.finditer(line))):
        return line
    place = chance.choice(places)
    return line[: place.start()] + make(place[0]) + line[place.end() :]


def wrong_offset(line: str, _lines: list[str], chance: random.Random) -> str:
    step = chance.choice([4, 8, 16])
    if "offset" not in line and re.match(r"\t(global|buffer)_", line):
        return f"{line} offset:{step}"
    return replace_one(re.compile(r"(?<=offset:)\d+|(?<=offset\d:)\d+"), line, chance, lambda old: str(int(old) + step))


def wrong_register(line: str, lines: list[str], chance: random.Random) -> str:
    def shape(name: str) -> tuple[str, int]:
        return name[0], len(registers_in(name))

    names = sorted({found[0] for other in lines if INSTRUCTION.match(other) for found in REGISTERS.finditer(other)})
    return replace_one(
        REGISTERS, line, chance, lambda old: chance.choice([name for name in names if shape(name) == shape(old)])
    )


def wrong_constant(line: str, _lines: list[str], chance: random.Random) -> str:
    return replace_one(NUMBER, line, chance, lambda old: hex(int(old, 0) ^ 1 << chance.randrange(5)))


def wrong_order(line: str, _lines: list[str], chance: random.Random) -> str:
    head, *sources = line.split(", ")
    if len(sources) < 2:
        return line
    sources[-1], space, modifiers = sources[-1].partition(" ")
    one, other = chance.sample(range(len(sources)), 2)
    sources[one], sources[other] = sources[other], sources[one]
    return ", ".join([head, *sources]) + space + modifiers


BUGS = [wrong_offset, wrong_register, wrong_constant, wrong_order]


def compare_with(subject: Subject, lines: list[str], edited: Path) -> subprocess.CompletedProcess[str] | None:
    """None if the listing does not assemble."""
    listing = edited.with_suffix(".s")
    listing.write_text("\n".join(lines) + "\n")
    if wavekiln("patch", subject.file, listing, "--fit-registers", "--force", "-o", edited).returncode != 0:
        return None
    return wavekiln("compare", "--json", "--budget", "1000000", subject.file, edited, "--", *subject.arguments)


def plant(subject: Subject, kind: int, chance: random.Random, edited: Path) -> bool | None:
    """Whether the bug was named. None if the kernel has no place for it."""
    lines = reorder(rename(wavekiln("disasm", subject.file).stdout.splitlines(), chance), chance)
    disguised = compare_with(subject, lines, edited)
    if disguised is None or disguised.returncode != 0:
        sys.exit(f"the disguise alone breaks {subject.name}\n{disguised.stdout if disguised else ''}")

    places = [at for at, line in enumerate(lines) if INSTRUCTION.match(line)]
    changes = [
        (ordinal, wrong)
        for ordinal, at in enumerate(places)
        if not CONTROL.match(lines[at]) and (wrong := BUGS[kind](lines[at], lines, chance)) != lines[at]
    ]
    for ordinal, wrong in chance.sample(changes, min(len(changes), 20)):
        at = places[ordinal]
        compared = compare_with(subject, [*lines[:at], wrong, *lines[at + 1 :]], edited)
        if compared is None or compared.returncode == 0:
            continue
        offset = re.findall(r"; (\+0x[\da-f]+)", wavekiln("disasm", "--annotate", edited).stdout)[ordinal]
        (finding,) = json.loads(compared.stdout)["findings"]
        named = finding.get("cause", {}).get("instruction", "nothing")
        is_named = f"'{offset}: " in named
        print(f"{'named ' if is_named else 'MISSED'} {subject.name} {offset}: {lines[at].strip()} -> {wrong.strip()}")
        if not is_named:
            print("       " + finding["detail"].replace("\n", "\n       "))
        return is_named
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="*", type=Path, metavar="PROGRAM")
    parser.add_argument("--triton", type=Path, metavar="FOLDER")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--least", type=int, default=0, help="fail if fewer are named")
    options = parser.parse_args()
    chance = random.Random(options.seed)

    with tempfile.TemporaryDirectory() as scratch:
        programs = [Subject(path.name, path.resolve(), []) for path in options.programs]
        kernels = list(triton_subjects(options.triton, Path(scratch))) if options.triton else []
        if not programs and not kernels:
            parser.error("give a program, or --triton with a folder of cases")
        outcomes: list[bool] = []
        for _ in range(10 * options.count):
            # With both, a fifth of the bugs go into the programs.
            subjects = programs if not kernels or (programs and len(outcomes) % 5 == 4) else kernels
            outcome = plant(chance.choice(subjects), len(outcomes) % len(BUGS), chance, Path(scratch, "edited"))
            outcomes += [] if outcome is None else [outcome]
            if len(outcomes) == options.count:
                break
    print(f"compare named {sum(outcomes)} of {len(outcomes)} bugs")
    return 0 if len(outcomes) == options.count and sum(outcomes) >= options.least else 1


if __name__ == "__main__":
    sys.exit(main())
