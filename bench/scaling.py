#!/usr/bin/env python3
"""Shows how CPU time and peak memory grow with ten times the grid, the kernels and the file.

    bench/scaling.py KERNELS.hsaco

The code object is kernels.cl's, for gfx942. wavekiln is taken from the PATH.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

MEBIBYTE = 1 << 20

KERNEL = """
define amdgpu_kernel void @k{number}(ptr addrspace(1) %out) {{
  store i32 {number}, ptr addrspace(1) %out
  call void asm sideeffect ".rept {length}\\0Av_mov_b32 v1, 1\\0A.endr", "~{{v1}}"()
  ret void
}}
"""


def measure(*arguments: object, threads: int = 1) -> tuple[float, float]:
    """The least CPU seconds of three runs, and the peak in MiB."""
    runs = []
    for _ in range(3):
        process = subprocess.Popen(
            ["wavekiln", *map(str, arguments)],
            stdout=subprocess.DEVNULL,
            env=os.environ | {"WAVEKILN_EMU_THREADS": str(threads)},
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            sys.exit(f"wavekiln {arguments[0]} failed")
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)


def compare(name: str, at_scale: Callable[[int], tuple[float, float]]) -> None:
    (time, memory), (later_time, later_memory) = at_scale(1), at_scale(10)
    print(
        f"{name:18} {time:6.3f} s to {later_time:6.3f} s ({later_time / time:4.1f}x)"
        f"   {memory:4.0f} MiB to {later_memory:4.0f} MiB ({later_memory / memory:4.1f}x)"
    )


def saxpy(code: str, items: int) -> tuple[float, float]:
    """Its memory is what it takes beyond its three buffers, on the host and on the device."""
    buffers = ["--arg", f"f32[{items}]:1"] * 3
    shape = ["--device", "emu:gfx942", "--kernel", "saxpy", "--grid", items // 128, "--block", 128]
    time, memory = measure("launch", code, *shape, *buffers, "--arg", "i32:0", "--arg", "i32:0")
    return time, memory - 2 * 3 * 4 * items / MEBIBYTE


def build(folder: Path, kernels: int, length: int) -> Path:
    source = folder / f"{kernels}x{length}.ll"
    source.write_text("".join(KERNEL.format(number=number, length=length) for number in range(kernels)))
    code = source.with_suffix(".hsaco")
    subprocess.run(["wavekiln", "build", source, "--target", "gfx942", "--no-cache", "-o", code], check=True)
    return code


def compare_commands(name: str, files: dict[int, Path]) -> None:
    launch = ["--device", "emu:gfx942", "--kernel", "k0", "--grid", "1", "--block", "64", "--arg", "i32[1]"]
    commands: dict[str, list[str]] = {"launch": launch, "check": [], "disasm": []}
    for command, options in commands.items():
        figures = {scale: measure(command, file, *options) for scale, file in files.items()}
        compare(f"{name}, {command}", figures.__getitem__)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("CPU time and peak memory, less the buffers, at ten times the size:")
    compare("grid, launch", lambda scale: saxpy(sys.argv[1], scale << 22))
    with tempfile.TemporaryDirectory() as scratch:
        compare_commands("kernels", {scale: build(Path(scratch), 500 * scale, 10) for scale in (1, 10)})
        compare_commands("file", {scale: build(Path(scratch), 1, 50_000 * scale) for scale in (1, 10)})


if __name__ == "__main__":
    main()
