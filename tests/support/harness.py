"""What the Python tests share: the tools under test, and .npy files of 32-bit words."""

import array
import os
import shutil
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

WAVEKILN = os.environ["WAVEKILN"]
LLVM = Path(os.environ["LLVM_BIN"])
CLANG = LLVM / "clang"
# What Debian 12 has: hipcc over LLVM 15, with rocRAND and rocPRIM.
LLVM_15 = Path("/usr/lib/llvm-15")
HAS_ROCM_5_2 = bool(shutil.which("hipcc")) and (LLVM_15 / "bin/llvm-mc").exists()
needs_rocm_5_2 = unittest.skipUnless(HAS_ROCM_5_2, "there is no ROCm 5.2")
# The emulator would take a level that the host lacks for the next lower one. The test `avx512` says so.
CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
NEEDED_FLAGS = {"baseline": [], "avx2": ["avx2"], "avx512": ["avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"]}
HOST_SIMD = [level for level, flags in NEEDED_FLAGS.items() if CPU_FLAGS.issuperset(flags)]


JIT_SIMD = HOST_SIMD[1:]


def run(*command, **environment):
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, env=os.environ | environment, check=False
    )
    if done.returncode != 0:
        raise AssertionError(
            f"{' '.join(map(str, command))} gave {done.returncode}:\n{done.stdout.decode()}{done.stderr.decode()}"
        )
    return done.stdout


def in_parallel(test, function, cases):
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for case, finished in [(case, pool.submit(function, case)) for case in cases]:
            with test.subTest(case=case):
                finished.result()


def save_words(path, words):
    header = f"{{'descr': '<u4', 'fortran_order': False, 'shape': ({len(words)},), }}".ljust(117) + "\n"
    Path(path).write_bytes(b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + array.array("I", words).tobytes())


def load_words(path):
    data = Path(path).read_bytes()
    return array.array("I", data[10 + int.from_bytes(data[8:10], "little") :])


def build(source, target, *options):
    code = source.with_suffix(".hsaco")
    run(WAVEKILN, "build", source, "--target", target, *options, "--no-cache", "-o", code)
    return code


def jit_in_turn(turn):
    """One of the JIT's SIMD levels, for suites in which compiling everything for each would take too long."""
    return [JIT_SIMD[turn % len(JIT_SIMD)]] if JIT_SIMD else []


def launch_at_each_level(code, target, grid, block, arguments, result, jit=JIT_SIMD, checks=False, when="always"):
    """Yields each level's name, with the words that argument number `result` ends up holding.

    The levels are the interpreter with each SIMD level of the host, and the JIT with those in `jit`. `when` is its
    policy.

    With `checks`, it also runs under --check, which must find nothing.
    """
    saved = code.with_suffix(".out.npy")
    command = [WAVEKILN, "launch", code, "--device", f"emu:{target}", "--grid", grid, "--block", block]
    for argument in arguments:
        command += ["--arg", argument]
    for simd, policy in [(simd, "off") for simd in HOST_SIMD] + [(simd, when) for simd in jit]:
        run(*command, "--save", f"{result}={saved}", WAVEKILN_EMU_SIMD=simd, WAVEKILN_EMU_JIT=policy)
        yield f"{simd}, JIT {policy}", load_words(saved)
    if checks:
        run(*command, "--save", f"{result}={saved}", "--check")
        yield "--check", load_words(saved)
