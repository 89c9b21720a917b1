#!/usr/bin/env python3
"""Times llama.cpp and rocBLAS, as Debian ships them, beside the same work on one core of the host.

    bench/libraries.py MAKE_MODEL [PACKAGES]

MAKE_MODEL is a program that writes a small llama with f16 weights to the file that it is given. The packages are
fetched into the folder that scripts/library_suites.py uses, or into PACKAGES. wavekiln is taken from the PATH.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

PROJECT = Path(__file__).resolve().parents[1]
sys.path.append(str(PROJECT / "scripts"))

from suites.root import Root  # noqa: E402

PACKAGES = ["llama.cpp-tools", "libggml0-backend-hip", "librocblas4-bench", "libopenblas0-serial"]
TARGETS = ["gfx90a", "gfx1100"]
ROUNDS = 3
# The JIT compiles code that is seldom run only after several runs of the program.
ROUNDS_TO_SETTLE = 5
SGEMM = ["/usr/libexec/rocm/librocblas4-bench/rocblas-bench", "-f", "gemm", "-r", "f32_r", "--verify", "1"]
SGEMM += ["-m", "1024", "-n", "1024", "-k", "1024", "--cold_iters", "1", "--iters", "3"]


def lines_of(root: Root, target: str, *command: str) -> list[str]:
    emulated = ["env", "WAVEKILN_EMU_THREADS=1", "wavekiln", "run", "--device", f"emu:{target}", "--", *command]
    done = subprocess.run(root.entering(emulated), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout.splitlines()


def llama_seconds(root: Root, target: str, model: str, *options: str) -> list[float]:
    """For the prompt, and then for generating."""
    command = ["llama-bench", "-m", model, "-t", "1", "-p", "32", "-n", "8", "-o", "csv", *options]
    return [float(row["avg_ns"]) / 1e9 for row in csv.DictReader(lines_of(root, target, *command))]


def sgemm_seconds(root: Root, target: str) -> tuple[float, float]:
    lines = lines_of(root, target, *SGEMM)
    heading = next(at for at, line in enumerate(lines) if "CPU-us" in line)
    row = next(csv.DictReader(lines[heading:], skipinitialspace=True))
    return float(row["us"]) / 1e6, float(row["CPU-us"]) / 1e6


def report(name: str, rounds: list[tuple[float, float]]) -> None:
    ours, theirs = (median(times) for times in zip(*rounds, strict=True))
    print(f"{name:38} emulator {ours * 1000:6.1f} ms   host {theirs * 1000:6.1f} ms   ratio {ours / theirs:5.1f}")


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    root = Root(Path(sys.argv[2] if len(sys.argv) == 3 else PROJECT / ".tools/debian").resolve())
    root.fetch(PACKAGES)
    with tempfile.TemporaryDirectory() as scratch:
        wide, model = f"{scratch}/f16.gguf", f"{scratch}/q4.gguf"
        subprocess.run([sys.argv[1], wide], check=True)
        lines_of(root, TARGETS[0], "llama-quantize", wide, model, "Q4_K_M")
        for target in TARGETS:
            rounds = [
                (llama_seconds(root, target, model), llama_seconds(root, target, model, "-dev", "none", "-ngl", "0"))
                for _ in range(ROUNDS_TO_SETTLE + ROUNDS)
            ]
            for part, name in enumerate(["llama's prompt", "llama generating"]):
                times = [(ours[part], theirs[part]) for ours, theirs in rounds]
                report(f"{name}, {target}, first run", times[:1])
                report(f"{name}, {target}, second run", times[1:2])
                report(f"{name}, {target}, settled", times[ROUNDS_TO_SETTLE:])
            report(f"rocBLAS's SGEMM, {target}", [sgemm_seconds(root, target) for _ in range(ROUNDS)])


if __name__ == "__main__":
    main()
