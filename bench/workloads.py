#!/usr/bin/env python3
"""Times the emulator on kernels of many kinds: beside native code, on two threads, and under --check.

    bench/workloads.py KERNELS.hsaco [TRITON_CASES]

The code object is kernels.cl's, for gfx942. wavekiln is taken from the PATH. Triton's kernels are left out if
their folder is not there.
"""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

HERE = Path(__file__).resolve().parent
ROUNDS = 3
EVERYDAY = ["stencil", "collatz", "mandelbrot", "roots", "math-library", "gathers", "scratch"]
AWKWARD = ["sparse-division", "masked-exponentials", "rays", "cases"]
# The work-items, and the logarithm of the loop's length.
SMALL_KERNELS = {"saxpy": (1 << 22, 0), "matmul": (1 << 18, 9), "xorshift": (1 << 18, 10)}


@dataclass(frozen=True)
class Times:
    """In seconds. On one thread, the emulator's wall time is its CPU time."""

    emulator: float
    native: float = 0


def wavekiln(*arguments: object, threads: int = 1) -> str:
    environment = os.environ | {"WAVEKILN_EMU_THREADS": str(threads)}
    done = subprocess.run(
        ["wavekiln", *map(str, arguments)], env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{done.stderr}wavekiln ended with status {done.returncode}")
    return done.stdout


def launch(code: str, kernel: str, threads: int, *options: str) -> Times:
    items, log_length = SMALL_KERNELS[kernel]
    values = [f"f32[{items}]:1"] * 2 + [f"u8[{4 * items}]:0", f"u32:{1 << log_length}", f"u32:{log_length}"]
    arguments = [f"--arg={value}" for value in values]
    shape = ["--device=emu:gfx942", f"--kernel={kernel}", f"--grid={items // 128}", "--block=128", "--repeat=3"]
    said = wavekiln("launch", code, *shape, *arguments, *options, threads=threads)
    return Times(float(re.findall(r"([\d.]+) ms", said)[0]) / 1000)


def run(command: list[object], target: str, threads: int, *options: str) -> Times:
    said = wavekiln("run", f"--device=emu:{target}", *options, "--", *command, threads=threads)
    return Times(*map(float, said.split()))


def report(name: str, measure: Callable[..., Times]) -> float:
    """Gives the ratio to native code. Ratios are of runs that follow each other, since a machine's speed drifts."""
    rounds = [(measure(1), measure(2), measure(1, "--check")) for _ in range(ROUNDS)]
    seconds = median(one.emulator for one, _, _ in rounds)
    threads = median(two.emulator / one.emulator for one, two, _ in rounds)
    checks = median(checked.emulator / one.emulator for one, _, checked in rounds)
    line = f"{name:21} emulator {seconds * 1000:6.1f} ms   two threads {threads:4.2f}   checked {checks:4.1f}"
    if native := median(one.native for one, _, _ in rounds):
        line += f"   native {native * 1000:6.1f} ms   ratio {seconds / native:5.2f}"
    print(line)
    return seconds / native if native else 0


def control(threads: int) -> float:
    """Native work that two threads share perfectly, to show what the machine's second core is worth."""
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        pool.map(hashlib.blake2b, [bytes(1 << 20)] * 100)
    return time.perf_counter() - start


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    triton = Path(sys.argv[2]) if len(sys.argv) == 3 else HERE.parents[1] / "shared/cases/triton"
    print("Time on one thread, and the others as ratios to that:")
    print(f"{'a native hash':42} two threads {median(control(2) / control(1) for _ in range(ROUNDS)):4.2f}")
    for kernel in SMALL_KERNELS:
        report(kernel, partial(launch, sys.argv[1], kernel))
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "workloads"
        flags = ["-O3", "-Xarch_host", "-march=native", "--no-check", "-o", program]
        for target in ["gfx942", "gfx1200"]:
            wavekiln("cc", *flags, f"--offload-arch={target}", HERE / "everyday.hip")
            ratios = [report(f"{name}, {target}", partial(run, [program, name], target)) for name in EVERYDAY]
            print(f"Their geometric mean is {geometric_mean(ratios):.2f}.")
            for name in AWKWARD:
                report(f"{name}, {target}", partial(run, [program, name], target))
        # Debian's rocPRIM needs the headers of ROCm 5.
        wavekiln("cc", *flags, "--rocm-path=/usr", "--offload-arch=gfx942", HERE / "workloads.hip", "-lopenblas")
        names = ["sort"] + (["triton-matmul", "triton-attention", "triton-softmax"] if triton.is_dir() else [])
        for name in names:
            report(name, partial(run, [program, name, triton], "gfx942"))


if __name__ == "__main__":
    main()
