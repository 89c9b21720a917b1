#!/usr/bin/env python3
"""Takes the waits and no-ops out of compiled kernels, and has `wavekiln check --fix` put them back.

    scripts/strip_and_fix.py FOLDER CODE_OBJECT...

The new code objects go into FOLDER, each in a folder named like the old one's. The status is 1 if one has a finding
left, or more waits or fewer wait states than the compiler gave it. wavekiln is taken from the PATH.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

WAIT = re.compile(r"\ts_wait(cnt|_(load|store|ds|km|sample|bvh)cnt|_alu)")
ALU_WAIT = re.compile(r"\ts_wait(_alu|cnt_depctr)")
NO_OP = re.compile(r"\t(s_nop (\d+)|v_nop)")
# Other waves count on a wait if the next access to memory is one of these.
ORDERS_MEMORY = re.compile(r"\t(s_barrier|\w+_atomic_|(buffer|global)_(wb|inv|gl\d_inv))")
ACCESS = re.compile(r"\t(s_barrier|s_endpgm|s_c?branch|s_load|ds_|buffer_|global_|flat_|scratch_)")


def stripped(lines: Sequence[str]) -> list[str]:
    def is_kept(index: int) -> bool:
        if not WAIT.match(lines[index]):
            return not NO_OP.match(lines[index])
        following = next(filter(ACCESS.match, lines[index:]), "")
        return not ALU_WAIT.match(lines[index]) and ORDERS_MEMORY.match(following) is not None

    return [line for index, line in enumerate(lines) if is_kept(index)]


def counts_of(lines: Sequence[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for line in lines:
        if WAIT.match(line):
            counts["waits"] += 1
        elif no_op := NO_OP.match(line):
            counts["wait states"] += int(no_op[2] or 0) + 1
    return counts


def wavekiln(*arguments: str | Path) -> str:
    return subprocess.run(["wavekiln", *arguments], check=True, capture_output=True, text=True).stdout


def refit(code: Path, folder: Path) -> tuple[Counter[str], Counter[str], int]:
    """What the compiler had, what --fix gives, and how many findings are left."""
    folder.mkdir(parents=True, exist_ok=True)
    bare, fixed = folder / f"{code.stem}.bare.s", folder / f"{code.stem}.s"
    original = wavekiln("disasm", code).splitlines(keepends=True)
    bare.write_text("".join(stripped(original)))
    findings = json.loads(wavekiln("check", bare, "--fix", "-o", fixed, "--json"))["findings"]
    wavekiln("build", fixed, "-o", folder / code.name)
    return counts_of(original), counts_of(fixed.read_text().splitlines()), len(findings)


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    compiled: Counter[str] = Counter()
    fixed: Counter[str] = Counter()
    failures = 0
    for code in map(Path, sys.argv[2:]):
        before, after, findings = refit(code, Path(sys.argv[1]) / code.parent.name)
        compiled += before
        fixed += after
        if findings or after["waits"] > before["waits"] or after["wait states"] < before["wait states"]:
            failures += 1
            print(f"{code}: {dict(before)} became {dict(after)}, with {findings} findings")
    print(f"the compiler had {dict(compiled)}, and --fix gives {dict(fixed)}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
