"""Whole HIP programs, built by Debian's hipcc and by `wavekiln cc`, on every emulated generation."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import WAVEKILN, needs_rocm_5_2, run

HERE = Path(__file__).parent
ROCM_5 = "--rocm-path=/usr"
OLDER_TARGETS = ["gfx801", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a"]
# Without its flag, hipcc inlines everything and cannot compile recursion.
COMPILERS = {
    "hipcc": (["hipcc", "--hipcc-func-supp"], [*OLDER_TARGETS, "gfx1030"]),
    "cc": ([WAVEKILN, "cc"], [*OLDER_TARGETS, "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"]),
}
PRINTED = "%d|%5s|%-4x|%.2f|%c|%d|%*d|%e|%%|%s\n" % (  # noqa: UP031
    *(-42, "ab", 255, 2.5, "z", 1 << 40, 3, 7, 1e-3),
    "a string that is too long to travel in a single packet of seven words",
)

# rocPRIM 5.3's sort branches on the keys that its last block lacks, and then adds 0 for them.
TRUE_FINDINGS = {"rocprim.hip": ("uninitialised-register", "sort|fill_digit_counts")}


def checked_output(source, target, program):
    report = program.with_suffix(".json")
    command = [WAVEKILN, "run", "--check", "--report", report, "--device", f"emu:{target}", "--", program]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    findings = json.loads(report.read_text())["findings"]
    rule, kernel = TRUE_FINDINGS.get(source, ("", ""))
    assert all(each["rule"] == rule and re.search(kernel, each["kernel"]) for each in findings), done.stderr
    assert done.returncode == bool(findings), done.stderr
    return done.stdout


def outputs(source, compiler, flags, targets):
    with tempfile.TemporaryDirectory() as scratch:
        # hipcc cannot take a path with a space.
        copy, program = Path(scratch) / source, Path(scratch) / "program"
        copy.write_text((HERE / source).read_text())
        run(*compiler, "-std=c++17", *(f"--offload-arch={target}" for target in targets), copy, *flags, "-o", program)
        plain = {
            target: run(WAVEKILN, "run", "--device", f"emu:{target}", "--", program).decode() for target in targets
        }
        return plain | {f"{target} --check": checked_output(source, target, program) for target in targets}


class Programs(unittest.TestCase):
    def check(self, source, expected, builds):
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            started = [
                (name, flags, pool.submit(outputs, source, COMPILERS[name][0], flags, targets))
                for name, flags, targets in builds
            ]
            for name, flags, finished in started:
                with self.subTest(compiler=name, flags=flags):
                    for target, output in finished.result().items():
                        self.assertEqual(output, expected, target)

    def test_device_code(self):
        builds = [("cc", [level], COMPILERS["cc"][1]) for level in ["-O0", "-O2"]]
        builds += [
            ("cc", [level, f"-mcode-object-version={version}"], [target])
            for level, version, target in [("-O0", 3, "gfx801"), ("-O0", 5, "gfx90a"), ("-O2", 6, "gfx942")]
        ]
        self.check("device_code.hip", PRINTED, builds)

    @needs_rocm_5_2
    def test_device_code_with_rocm_5(self):
        builds = [("hipcc", [level], COMPILERS["hipcc"][1]) for level in ["-O0", "-O2"]]
        # Earlier RDNA cards cannot shuffle between the halves of such a wave, and ROCm 6's headers refuse it.
        builds.append(("cc", ["-O2", "-mwavefrontsize64", ROCM_5], ["gfx1201"]))
        self.check("device_code.hip", PRINTED, builds)

    @needs_rocm_5_2
    def test_rocrand(self):
        expected = "philox 4096\nxorwow 4096\nmrg32k3a 4096\n"
        self.check(
            "rocrand.hip", expected, [("cc", ["-lrocrand"], ["gfx803", "gfx906", "gfx908", "gfx90a", "gfx1030"])]
        )

    @needs_rocm_5_2
    def test_rocprim(self):
        builds = [("hipcc", [], ["gfx803", "gfx90a"]), ("cc", [ROCM_5], ["gfx801", "gfx908", "gfx942", "gfx1030"])]
        self.check("rocprim.hip", "sort matches\nscan matches\nreduce matches\n", builds)


if __name__ == "__main__":
    unittest.main()
