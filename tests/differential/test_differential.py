"""Compiles seeded random kernels for the host and for the GPU, and compares the results.

SEEDS=100:200 tries other seeds. KEEP=folder keeps the sources.
"""

import ctypes
import os
import random
import struct
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import CLANG, build, jit_in_turn, launch_at_each_level, run, save_words
from random_kernel import Generator

# As in prelude.inc.
GROUPS, BLOCK, INPUTS, RESULTS, COUNTERS = 3, 150, 1024, 4, 16
OUTPUTS = GROUPS * BLOCK * RESULTS + COUNTERS

TARGETS = ["gfx801", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950"]
TARGETS += ["gfx1030", "gfx1100", "gfx1151", "gfx1201"]
# They have seeds of their own, so that the others keep their targets.
LATER_TARGETS, FIRST_LATER_SEED = ["gfx1010", "gfx1250"], 100_000
LATER_SEEDS = range(FIRST_LATER_SEED, FIRST_LATER_SEED + 6)

C_FLAGS = ["-w", "-std=c23", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno"]
C_FLAGS += ["-Xclang", "-ffloat16-excess-precision=none", "-I", Path(__file__).parent]
UNOPTIMISED_GPU_IR = ["--target=amdgcn-amd-amdhsa", "-nogpulib", "-emit-llvm", "-c"]
UNOPTIMISED_GPU_IR += ["-O1", "-Xclang", "-disable-llvm-passes"]
EDGES = [0, 1, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0x7F800000, 0xFF800000, 0x00800000, 0x007FFFFF, 0x7F7FFFFF]
EDGES += [0x7FF00000, 0x7FEFFFFF, 0x00100000, 0x7C007BFF, 0x80000001, 0x3C003C00, 0x000003FF]


# Each of these has shown a fault of LLVM's that `build` now avoids, or one of the emulator's.
PAST_FAULTS = [5014, 5035, 5086, 5233, 5601, 5782, 5793, 5876, 6181, 7134, 7142, 7781, 7917]


def inputs_for(seed):
    source = random.Random(seed)

    def word():
        ordinary = source.uniform(-8, 8)
        return source.choice(
            [
                source.getrandbits(32),
                source.getrandbits(source.randint(1, 31)),
                source.choice(EDGES),
                *struct.unpack("II", struct.pack("fee", ordinary, ordinary, 1 + ordinary)),
            ]
        )

    return [word() for _ in range(INPUTS)]


def results_on_host(source, name, inputs):
    library = source.with_suffix(".so")
    run(CLANG, *C_FLAGS, "-O0", "-shared", "-fPIC", source, "-lm", "-o", library)
    out = (ctypes.c_uint32 * OUTPUTS)()
    getattr(ctypes.CDLL(library), name)((ctypes.c_uint32 * INPUTS)(*inputs), out)
    return list(out)


def target_of(seed):
    targets = LATER_TARGETS if seed >= FIRST_LATER_SEED else TARGETS
    target = targets[seed % len(targets)]
    return target, target.startswith("gfx1") and target != "gfx1250" and seed // len(targets) % 3 == 2


def check_seed(seed, folder):
    generator, inputs = Generator(seed), inputs_for(seed)
    source = folder / f"{generator.name}.c"
    source.write_text(generator.kernel())
    expected = results_on_host(source, generator.name, inputs)
    assert len(set(expected)) > GROUPS * BLOCK // 2, "the work-items hardly differ, so little is tested"

    ir, given = source.with_suffix(".bc"), source.with_suffix(".in.npy")
    save_words(given, inputs)
    target, is_wave64 = target_of(seed)
    wave_flags = [f"-mcpu={target}", "-mwavefrontsize64"] * is_wave64
    run(CLANG, *C_FLAGS, *UNOPTIMISED_GPU_IR, *wave_flags, source, "-o", ir)
    version = 4 if target.startswith("gfx8") else 4 + seed % 3
    simd = jit_in_turn(seed + seed // len(TARGETS))
    runs = [("-O0", [], "always"), ("-O3", simd, "always"), *[("-O3", simd, "narrow")] * (seed % 5 < 2)]
    for optimisation, jit, when in runs:
        code = build(ir, target, optimisation, "--code-object-version", version)
        arguments = [given, f"u32[{OUTPUTS}]"]
        levels = launch_at_each_level(code, target, GROUPS, BLOCK, arguments, 1, jit, when == "always", when)
        for level, words in levels:
            wrong = [at for at in range(OUTPUTS) if words[at] != expected[at]]
            assert not wrong, (
                f"{target} {optimisation} on {level}: {len(wrong)} words differ; "
                f"out[{wrong[0]}] is {words[wrong[0]]:#x}, and {expected[wrong[0]]:#x} on the host"
            )


class Differential(unittest.TestCase):
    def test_random_kernels_agree_with_the_host(self):
        chosen = os.environ.get("SEEDS")
        seeds = range(*map(int, chosen.split(":"))) if chosen else [*range(36), *LATER_SEEDS, *PAST_FAULTS]
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            folder = Path(os.environ.get("KEEP", scratch))
            for seed, checked in [(seed, pool.submit(check_seed, seed, folder)) for seed in seeds]:
                with self.subTest(seed=seed):
                    checked.result()


if __name__ == "__main__":
    unittest.main()
