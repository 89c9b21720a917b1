"""Whole MLIR programs, against the lines that their comments say they print."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import LLVM, WAVEKILN, in_parallel, run

HERE = Path(__file__).parent
LIBRARIES = Path(WAVEKILN).parents[1] / "lib"
NEUTRAL = [HERE.parents[1] / "examples/vector_add.mlir", *sorted(HERE.glob("programs/*.mlir"))]
AMD = [*NEUTRAL, *HERE.glob("amd/*.mlir")]
NVIDIA = [*NEUTRAL, *HERE.glob("nvidia/*.mlir")]
EMULATED = [(program, target) for program in AMD for target in ["gfx906", "gfx942", "gfx1100"]]
# MLIR's programs do not free what they allocate, and its tools were built without the sanitizers.
QUIET = {"ASAN_OPTIONS": "detect_leaks=0:allow_user_poisoning=0"}
STOCK = QUIET | {"LD_PRELOAD": os.environ.get("WAVEKILN_SANITIZER_RUNTIME", "")}


class Programs(unittest.TestCase):
    def check(self, program, output):
        lines = [line for line in output.decode().splitlines() if not line.startswith("Unranked Memref")]
        self.assertEqual(lines, re.findall(r"// Prints: (.*)", program.read_text()))


class Emulator(Programs):
    def test_run(self):
        def check(case):
            program, target = case
            for options in ([], ["--check", "--ignore", "leak"]):
                self.check(program, run(WAVEKILN, "run", *options, "--device", f"emu:{target}", "--", program, **QUIET))

        others = [(program, target) for program in NEUTRAL for target in ["gfx803", "gfx1030", "gfx1201"]]
        in_parallel(self, check, EMULATED + others)

    @unittest.skipUnless((LIBRARIES / "libwavekiln_mlir_plugin.so").exists(), "MLIR has no shared library")
    def test_stock_tools(self):
        def check(case):
            program, target = case
            plugin = f"--load-pass-plugin={LIBRARIES / 'libwavekiln_mlir_plugin.so'}"
            pipeline = f"--pass-pipeline=builtin.module(gpu-lower-to-rocdl-pipeline{{chip={target}}})"
            runner = [LLVM / "mlir-runner", f"--shared-libs={LIBRARIES / 'libwavekiln_mlir.so'}"]
            with tempfile.NamedTemporaryFile() as lowered:
                run(LLVM / "mlir-opt", plugin, pipeline, program, "-o", lowered.name, **STOCK)
                self.check(program, run(*runner, "-O1", "--entry-point-result=void", lowered.name, **STOCK))

        in_parallel(self, check, EMULATED)


class OtherTargets(Programs):
    def test_every_program_builds(self):
        def check(case):
            program, target = case
            options = ["--device-format", "isa"] if target.startswith("sm_") else []
            code = run(WAVEKILN, "build", program, "--target", target, "--format", "exe", *options, "-o", "-")
            self.assertIn(target.encode(), code)

        cases = [(program, target) for program in AMD for target in ["gfx1030", "gfx1201", "gfx11-generic"]]
        # Without a toolkit there is no libdevice.
        calls_libdevice = re.compile(r"math\.|m(in|ax)numf")
        chosen = [it for it in NVIDIA if shutil.which("ptxas") or not calls_libdevice.search(it.read_text())]
        in_parallel(self, check, cases + [(program, "sm_80") for program in chosen])


class Nvidia(Programs):
    def setUp(self):
        devices = run(WAVEKILN, "devices").decode()
        found = re.search(r"^cuda:0 +(sm_\d+)", devices, re.MULTILINE)
        if found is None:
            self.skipTest("there is no NVIDIA GPU")
        self.target = found[1]

    def test_each_format(self):
        def check(case):
            program, form = case
            self.check(program, run(WAVEKILN, "run", "--device", "cuda:0", "--format", form, "--", program))

        in_parallel(self, check, [(program, form) for program in NVIDIA for form in ["isa", "bin", "fatbin"]])

    def test_code_for_an_older_architecture(self):
        command = [WAVEKILN, "run", "--device", "cuda:0", "--target", "sm_75"]
        self.check(NEUTRAL[0], run(*command, NEUTRAL[0]))
        refused = subprocess.run([*command, "--format", "bin", NEUTRAL[0]], capture_output=True, text=True, check=False)
        self.assertIn(f"has a cubin for sm_75, but the device is {self.target}", refused.stderr)
        self.assertEqual(refused.returncode, 1)


if __name__ == "__main__":
    unittest.main()
