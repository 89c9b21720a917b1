#!/usr/bin/env python3
"""Lists every code object in the given files, builds each listing, and compares the bytes.

    scripts/round_trip.py [--stock] [--target ID] FILE...

With --stock, llvm-mc has to accept each listing too. The programs are taken from the PATH.
"""

import argparse
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Data may differ in one way: directives cannot say a field of the descriptor that GFX10 ignores.
COMPARED = [".text", ".note"]


@dataclass
class Tally:
    objects: int = 0
    identical: int = 0
    instructions: int = 0
    raw: int = 0


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr[:2000])
    return done


def sections_of(path: Path) -> dict[str, bytes]:
    data = path.read_bytes()
    (table,) = struct.unpack_from("<Q", data, 40)
    count, names = struct.unpack_from("<HH", data, 60)
    rows = [struct.unpack_from("<I20xQQ", data, table + 64 * index) for index in range(count)]
    strings = data[rows[names][1] :]
    return {strings[name : strings.index(0, name)].decode(): data[at : at + size] for name, at, size in rows}


def assemble_with_stock_llvm(listing: Path) -> None:
    with listing.open() as file:
        head = file.read(4096)
    found = re.search(r'amdhsa--([^:"]+)([^"]*)"', head)
    assert found is not None
    features = [setting[-1] + setting[:-1] for setting in found[2].split(":")[1:]]
    features += ["+wavefrontsize64"] if "; wavekiln wave64" in head else []
    features += ["+real-true16"] if found[1].startswith("gfx12") else []
    target = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={found[1]}", f"-mattr={','.join(features)}"]
    run("llvm-mc", *target, "-filetype=obj", listing, "-o", listing.with_suffix(".o"))


def check_objects(file: str, options: list[str], stock: bool) -> Tally:
    with tempfile.TemporaryDirectory() as scratch:
        objects = run("wavekiln", "extract", file, *options, "-o", scratch).stdout.splitlines()
        summary = run("wavekiln", "disasm", file, *options, "--summary", "-o", scratch).stderr
        _, instructions, raw = map(int, re.findall(r"\d+", summary))
        tally = Tally(len(objects), 0, instructions, raw)
        for original in map(Path, objects):
            listing, rebuilt = original.with_suffix(".s"), original.with_suffix(".rebuilt")
            try:
                run("wavekiln", "build", listing, "--no-cache", "-o", rebuilt)
                if stock:
                    assemble_with_stock_llvm(listing)
            except RuntimeError as error:
                print(f"{original.name}: {error}", flush=True)
                continue
            old, new = sections_of(original), sections_of(rebuilt)
            differing = [name for name in COMPARED if old.get(name) != new.get(name)]
            if differing:
                print(f"{original.name}: {' and '.join(differing)} changed", flush=True)
            tally.identical += not differing
        return tally


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--stock", action="store_true")
    parser.add_argument("--target")
    arguments = parser.parse_args()
    only = ["--target", arguments.target] if arguments.target else []

    jobs = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for file in arguments.files:
            objects = json.loads(run("wavekiln", "inspect", file, *only, "--json").stdout)["objects"]
            for bundle, target in sorted({(each["bundle"], each["target"]) for each in objects}):
                jobs.append(
                    pool.submit(check_objects, file, [f"--bundle={bundle}", f"--target={target}"], arguments.stock)
                )
    tallies = [job.result() for job in jobs]
    total = Tally(*(sum(vars(tally)[field] for tally in tallies) for field in vars(Tally())))
    print(
        f"{total.identical} of {total.objects} code objects are identical; "
        f"{total.raw} of {total.instructions} instructions are raw words ({total.raw / total.instructions:.3%})"
    )
    return 0 if total.identical == total.objects else 1


if __name__ == "__main__":
    sys.exit(main())
