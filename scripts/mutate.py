#!/usr/bin/env python3
"""Breaks code objects in one place at a time, and reports the share that wavekiln notices.

    scripts/mutate.py [--mode waits|barriers|nops] [--run ARGS] [--sample N] [--missed] FILE...

`waits` and `barriers` turn one of those into `s_nop 0`. `nops` takes one wait state from one `s_nop`.
Each mutant goes to `wavekiln check`. With --run, one that passes is then run with --check: ARGS start with `run` or
`launch`, and in them {mutant} is its path, and {folder} and {stem} are those of the original.
wavekiln and llvm-objdump are taken from the PATH.
"""

import argparse
import json
import random
import re
import shlex
import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

# The same on every generation. The low bits hold one less than the wait states.
S_NOP = 0xBF800000
NOP_CODE = struct.pack("<I", S_NOP)
SEVERITIES = ("error", "warning", "note")
COUNTER_WAIT = re.compile(r"s_waitcnt(_v[ms]cnt|_lgkmcnt)? |s_wait_(load|store|ds|km|sample|bvh)cnt")
MOVES_CONTROL = re.compile(r"s_(c?branch|[gs]etpc|swappc|call|endpgm|code_end)")


@dataclass(frozen=True)
class Instruction:
    function: str
    address: int
    offset: int  # In the file.
    code: bytes
    text: str
    target: int | None  # Of a branch.


@dataclass(frozen=True)
class Mutant:
    """New bytes for one place. No other instruction moves, so every address stays valid."""

    listing: Sequence[Instruction]
    index: int
    code: bytes

    @property
    def instruction(self) -> Instruction:
        return self.listing[self.index]

    def applied_to(self, original: bytes) -> bytes:
        offset = self.instruction.offset
        return original[:offset] + self.code + original[offset + len(self.code) :]


def file_offset_of(address: int, elf: bytes) -> int:
    (table,) = struct.unpack_from("<Q", elf, 32)
    size, count = struct.unpack_from("<HH", elf, 54)
    for index in range(count):
        kind, offset, start, length = struct.unpack_from("<I4xQQ8xQ", elf, table + size * index)
        if kind == 1 and start <= address < start + length:
            return int(address - start + offset)
    raise ValueError(f"no segment holds {address:#x}")


def listing_of(path: Path, objdump: str | Path = "llvm-objdump") -> list[Instruction]:
    elf = path.read_bytes()
    printed = subprocess.run([objdump, "-d", path], capture_output=True, text=True, check=True).stdout
    listing: list[Instruction] = []
    function, displacement = "", 0
    for line in printed.splitlines():
        if label := re.fullmatch(r"([0-9a-f]+) <(.*)>:", line):
            function = label[2]
            displacement = file_offset_of(int(label[1], 16), elf) - int(label[1], 16)
        elif found := re.match(r"\s+(.*?)\s*// ([0-9A-F]+):((?: [0-9A-F]{8}\b)+)", line):
            text, address = found[1], int(found[2], 16)
            code = b"".join(struct.pack("<I", int(word, 16)) for word in found[3].split())
            is_branch = re.match(r"s_c?branch", text)
            target = address + 4 + 4 * struct.unpack_from("<h", code)[0] if is_branch else None
            listing.append(Instruction(function, address, address + displacement, code, text, target))
    return listing


def without_each_wait(listing: Sequence[Instruction]) -> Iterator[Mutant]:
    for index, instruction in enumerate(listing):
        if COUNTER_WAIT.match(instruction.text):
            yield Mutant(listing, index, NOP_CODE)


def without_each_barrier(listing: Sequence[Instruction]) -> Iterator[Mutant]:
    """A split barrier loses both its halves."""
    signal = 0
    for index, instruction in enumerate(listing):
        if instruction.text == "s_barrier":
            yield Mutant(listing, index, NOP_CODE)
        elif instruction.text.startswith("s_barrier_signal"):
            signal = index
        elif instruction.text.startswith("s_barrier_wait"):
            between = b"".join(one.code for one in listing[signal + 1 : index])
            yield Mutant(listing, signal, NOP_CODE + between + NOP_CODE)


def with_each_nop_shorter(listing: Sequence[Instruction]) -> Iterator[Mutant]:
    """`s_nop 0` cannot be shorter, so it changes places with the instruction that it holds back."""
    targets = {instruction.target for instruction in listing}
    for index, (nop, after) in enumerate(pairwise(listing)):
        if not nop.text.startswith("s_nop "):
            continue
        (word,) = struct.unpack("<I", nop.code)
        is_padding = after.text.startswith("s_nop") or after.function != nop.function
        if word != S_NOP:
            yield Mutant(listing, index, struct.pack("<I", word - 1))
        elif not (is_padding or after.address in targets or MOVES_CONTROL.match(after.text)):
            yield Mutant(listing, index, after.code + nop.code)


MODES: dict[str, tuple[str, Callable[[Sequence[Instruction]], Iterator[Mutant]]]] = {
    "waits": ("missing-wait", without_each_wait),
    "barriers": ("missing-wait", without_each_barrier),
    "nops": ("hazard", with_each_nop_shorter),
}


def findings_of(path: Path, rule: str, wavekiln: str = "wavekiln") -> set[tuple[str, int]]:
    """Each one's severity and address."""
    done = subprocess.run([wavekiln, "check", "--json", path], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"checking {path} gave {done.returncode}: {done.stderr}")
    return {(one["severity"], one["address"]) for one in json.loads(done.stdout)["findings"] if one["rule"] == rule}


def has_findings_when_run(path: Path, original: Path, run: str, wavekiln: str) -> bool:
    verb, *rest = (word.format(mutant=path, folder=original.parent, stem=original.stem) for word in shlex.split(run))
    command = [wavekiln, verb, "--check", "--json", "--ignore", "leak", "--budget", "100000000", *rest]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout or "no kernel ran" in done.stderr or (path == original and done.returncode != 0):
        raise RuntimeError(f"running {path} gave {done.returncode}: {done.stderr}")
    return bool(json.loads(done.stdout)["findings"])


def verdicts(
    path: Path, mutants: Sequence[Mutant], rule: str, wavekiln: str = "wavekiln", run: str = ""
) -> Iterator[tuple[Mutant, str]]:
    """For each mutant its gravest severity, or "run" or "missed", going by the findings that the original lacks."""
    original, before = path.read_bytes(), findings_of(path, rule, wavekiln)
    if run and mutants:
        has_findings_when_run(path, path, run, wavekiln)
    with tempfile.TemporaryDirectory() as scratch:
        broken = Path(scratch) / path.name
        for mutant in mutants:
            broken.write_bytes(mutant.applied_to(original))
            severities = {severity for severity, _ in findings_of(broken, rule, wavekiln) - before}
            if severities:
                yield mutant, min(severities, key=SEVERITIES.index)
            else:
                yield mutant, "run" if run and has_findings_when_run(broken, path, run, wavekiln) else "missed"


def print_with_context(path: Path, mutant: Mutant) -> None:
    print(f"{path}: missed in {mutant.instruction.function}")
    for instruction in mutant.listing[max(mutant.index - 3, 0) : mutant.index + 4]:
        print(f"  {'>' if instruction is mutant.instruction else ' '} {instruction.address:#x}: {instruction.text}")


def summary_of(tally: Counter[str]) -> str:
    caught, total = tally.total() - tally["missed"], tally.total()
    share = f"{caught / total:.1%}" if total else "-"
    kinds = ", ".join(f"{tally[kind]} {kind}s" for kind in (*SEVERITIES, "run"))
    return f"{caught} of {total} caught ({share}): {kinds}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mode", choices=MODES, default="waits")
    parser.add_argument("--run", default="", metavar="ARGS", help="how wavekiln runs a mutant")
    parser.add_argument("--sample", type=int, metavar="N", help="at most this many mutants of each file")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--missed", action="store_true", help="show the code around each mutant that is missed")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a code object")
    options = parser.parse_args()

    rule, make_mutants = MODES[options.mode]
    whole: Counter[str] = Counter()
    for path in options.files:
        mutants = list(make_mutants(listing_of(path)))
        if options.sample is not None and options.sample < len(mutants):
            mutants = random.Random(options.seed).sample(mutants, options.sample)
        tally: Counter[str] = Counter()
        for mutant, verdict in verdicts(path, mutants, rule, run=options.run):
            tally[verdict] += 1
            if verdict == "missed" and options.missed:
                print_with_context(path, mutant)
        print(f"{path}: {summary_of(tally)}", flush=True)
        whole += tally
    print(f"in all: {summary_of(whole)}")


if __name__ == "__main__":
    main()
