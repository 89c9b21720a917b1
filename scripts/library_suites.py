#!/usr/bin/env python3
"""Fetches the test suite of a GPU library from Debian, runs it on the emulator, and prints the counts.

    scripts/library_suites.py rocblas --target gfx90a --target gfx1100 --sample 2000

The status is 0 only if, on every target, some tests passed and none failed.
docs/guides/library-suites.md says more.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import get_args

from suites.google_test import GoogleTestSuite, MiopenSuite, RocblasSuite
from suites.hipblaslt import HipblasltBench
from suites.llama import Architectures, BackendOperations
from suites.root import Root
from suites.shard import Shard, Suite, Verdict

SCRIPT = Path(__file__).resolve()
PROJECT = SCRIPT.parent.parent
PROGRESS_SECONDS = 60
BLAS = "libopenblas0-serial"
HEADERS = "libamdhip64-dev"  # For libraries that compile kernels as they run.

SUITES: Mapping[str, Suite] = {
    "rocblas": RocblasSuite(["librocblas4-tests", BLAS], "rocblas-test", "*quick*-*stress*"),
    "rocsolver": GoogleTestSuite(["librocsolver0-tests", BLAS], "rocsolver-test", "checkin*"),
    "rocsparse": GoogleTestSuite(["librocsparse1-tests"], "rocsparse-test", "quick*"),
    "rocfft": GoogleTestSuite(
        ["librocfft0-tests", HEADERS], "rocfft-test", "emulation*:callback*", ["--seed", "1", "--R", "4"]
    ),
    "miopen": MiopenSuite(
        ["libmiopen1-tests", HEADERS],
        "miopen_gtest",
        "Smoke/GPU_*-*Large*",
        environment={"MIOPEN_DEBUG_GCN_ASM_KERNELS": "0"},
    ),
    "hipblaslt": HipblasltBench(),
    "ggml": BackendOperations(),
    "llama": Architectures(),
}


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError("it has to be a positive number")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("suite", choices=SUITES)
    add("--target", action="append", required=True, help="an emulated target; it can be repeated")
    add("--hip", choices=["own", "vendor"], default="own", help="whose HIP library to use")
    size = parser.add_mutually_exclusive_group(required=True)
    size.add_argument("--sample", type=positive, metavar="N", help="run so many tests on each target")
    size.add_argument("--all", action="store_true", help="run them all")
    add("--seed", type=int, default=1, help="chooses the sample (default 1)")
    add("--filter", metavar="PATTERN", help="draw from the tests that match, and not from the suite's quick ones")
    add("--shards", type=positive, default=len(os.sched_getaffinity(0)), help="for each target (default: the cores)")
    add("--jobs", type=positive, help="shards that each host runs at once (default: its cores)")
    add("--hosts", help="GNU parallel's --sshlogin; each needs this checkout, built, at the same path")
    add("--timeout", type=positive, default=600, metavar="SECONDS", help="for one test (default 600)")
    add("--failures", type=Path, metavar="FILE", help="write the output of each test that failed there")
    add("--packages", type=Path, default=PROJECT / ".tools/debian", metavar="FOLDER", help="where they are kept")
    add("--wavekiln", type=Path, default=PROJECT / "build/bin/wavekiln", metavar="PROGRAM")
    # GNU parallel starts the script again with these.
    add("--prepare", action="store_true", help=argparse.SUPPRESS)
    add("--shard", nargs=2, help=argparse.SUPPRESS)
    return parser.parse_args()


def prepare_host(options: argparse.Namespace) -> None:
    suite, root = SUITES[options.suite], Root(options.packages.resolve())
    suite.prepare(root)
    print(", ".join(f"{package} {root.version_of(package)}" for package in suite.packages))


def run_shard(options: argparse.Namespace) -> None:
    target, index = options.shard
    with tempfile.TemporaryDirectory() as scratch:
        # The shards already fill the cores, and what the libraries cache must not outlive the run.
        settings = ["env", "WAVEKILN_EMU_THREADS=1", "OMP_NUM_THREADS=1", f"HOME={scratch}", f"TMPDIR={scratch}"]
        run = [str(options.wavekiln.resolve()), "run", f"--hip={options.hip}"]
        shard = Shard(
            root=Root(options.packages.resolve()),
            wavekiln=[*settings, *run, f"--device=emu:{target}", "--"],
            scratch=Path(scratch),
            index=int(index),
            count=options.shards,
            sample=options.sample,
            seed=options.seed,
            pattern=options.filter,
            seconds=options.timeout,
        )
        for outcome in SUITES[options.suite].run(shard):
            print(json.dumps({"target": target, **asdict(outcome)}), flush=bool(outcome.log))


def run_everywhere(options: argparse.Namespace) -> bool:
    if not shutil.which("parallel"):
        raise SystemExit("error: GNU parallel is missing. Run scripts/setup.")
    again = shlex.join([str(SCRIPT), *sys.argv[1:], "--shards", str(options.shards)])
    # The commands are its input, and not a template, since a pattern may have braces.
    parallel = ["parallel", "--line-buffer", "--workdir", os.getcwd(), "--sshlogin", options.hosts or ":"]
    if subprocess.run([*parallel, "--onall", ":::", f"{again} --prepare"], check=False).returncode != 0:
        return False

    jobs = ["--jobs", str(options.jobs)] if options.jobs else []
    targets = list(dict.fromkeys(options.target))
    commands = [f"{again} --shard {shlex.quote(t)} {index}" for t in targets for index in range(options.shards)]
    counts: dict[str, Counter[str]] = {target: Counter() for target in targets}
    last_word = time.monotonic()
    with (
        subprocess.Popen([*parallel, *jobs, ":::", *commands], stdout=subprocess.PIPE, text=True) as shards,
        open(options.failures or os.devnull, "w", buffering=1) as failures,
    ):
        for line in shards.stdout or ():
            outcome = json.loads(line)
            counts[outcome["target"]][outcome["verdict"]] += 1
            if time.monotonic() > last_word + PROGRESS_SECONDS:
                last_word = time.monotonic()
                print(f"{sum(count.total() for count in counts.values())} tests so far", file=sys.stderr)
            if outcome["verdict"] not in ("passed", "skipped"):
                heading = f"{outcome['target']}: {outcome['verdict']}: {outcome['test']}"
                print(heading, flush=True)
                failures.write(f"==== {heading}\n{outcome['log']}\n")

    for target, count in counts.items():
        print(f"{options.suite} on {target}: " + ", ".join(f"{count[kind]} {kind}" for kind in get_args(Verdict)))
    if shards.returncode != 0:
        print("error: some shards did not finish, so the counts are incomplete", file=sys.stderr)
    return shards.returncode == 0 and all(
        count["passed"] > 0 and count["passed"] + count["skipped"] == count.total() for count in counts.values()
    )


def main() -> int:
    options = parse_arguments()
    if options.prepare:
        prepare_host(options)
    elif options.shard:
        run_shard(options)
    elif not run_everywhere(options):
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
