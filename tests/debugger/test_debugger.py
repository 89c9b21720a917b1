"""`wavekiln debug`, by its commands and by an editor's protocol, and the cause that `compare` finds.

The expected values follow from subject.hip.
"""

import os
import pty
import re
import select
import shutil
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

from harness import CLANG, WAVEKILN, in_parallel, run

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SOURCE = HERE / "subject.hip"
NODE_MODULES = ROOT / ".tools/dap/node_modules"
# Scratch is a buffer on the first, and the last has waves of 32.
TARGETS = {"gfx90a": 64, "gfx942": 64, "gfx1201": 32}
LINES = {
    marker[1]: number
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (marker := re.search(r"  // (\w+)$", line))
}


def place(marker):
    return f"subject.hip:{LINES[marker]}"


def result_at(index):
    mirrored = index // 128 * 128 + 127 - index % 128
    return mirrored * mirrored + 10 - 3 + 6


class Debugger(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.program = cls.folder / "subject"
        run(WAVEKILN, "cc", "-O0", "-g", f"--offload-arch={','.join(TARGETS)}", SOURCE, "-o", cls.program)

    def converse(self, arguments, *steps):
        """Each step is a command, or that and the texts that follow it in the output, with `...` for anything."""
        steps = [(step,) if isinstance(step, str) else step for step in steps]
        typed = "".join(f"{command}\n" for command, *_ in steps)
        command = [WAVEKILN, "debug", *map(str, arguments)]
        done = subprocess.run(
            command, input=typed, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stdout)
        rest = done.stdout
        for command, *texts in steps:
            for text in texts:
                found = re.search(".*".join(map(re.escape, text.split("..."))), rest)
                self.assertTrue(found, f"`{command}` did not give {text!r} in\n{done.stdout}")
                rest = rest[found.end() :]
        return done.stdout

    def on(self, target, *steps, options=(), arguments=()):
        return self.converse([*options, "--device", f"emu:{target}", "--", self.program, *arguments], *steps)

    def check_stepping(self, target):
        wave, lane = divmod(72, TARGETS[target])
        self.on(
            target,
            f"break {place('calls')} if index == 200",
            ("run", f"Breakpoint 1, work at ...{place('calls')}, workgroup (1, 0, 0), wave {wave}, lane {lane}\n"),
            ("print own", "= 72\n"),
            ("print point", "= {x = 18, tag = -3}\n"),
            ("print/x offset + 6", "= 0x10\n"),
            ("step", f"square at ...{place('in_square')}"),
            ("backtrace", f"#0  square at ...{place('in_square')}\n#1  work at ...{place('calls')}\n"),
            ("next", place("square_returns")),
            ("info locals", "product = 40000\n"),
            "up",
            ("print index", "= 200\n"),
            "down",
            ("finish", f"work at ...{place('calls')}"),
            ("next", place("waits")),
            ("print tile[72]", "= 40010\n"),
            ("print ((int*)$lds)[72]@2", "= {40010, 40411}\n"),
            "lane 9",
            ("print index", "= 201\n"),
            ("group 0,0,0", f"{place('waits')}, workgroup (0, 0, 0)"),
            ("print index", "= 73\n"),
            ("wave 0", "wave 0, lane 9"),
            ("print threadIdx.x", "= 9\n"),
            "delete",
            ("continue", f"out[130] = {result_at(130)}\n", "exited with status 0"),
        )

    def test_stepping_and_variables(self):
        in_parallel(self, self.check_stepping, TARGETS)

    def check_backwards(self, target):
        wave, lane = divmod(122, TARGETS[target])
        printed = self.on(
            target,
            f"break {place('stores')} group 2 wave 0 lane 5",
            ("run", "workgroup (2, 0, 0), wave 0, lane 5"),
            ("print sum", "= 3\n"),
            ("who tile[122]", f"in workgroup (2, 0, 0), wave {wave}, lane {lane},", place("calls")),
            ("who out[5]", "in workgroup (0, 0, 0), wave 0, lane 5,", place("stores")),
            ("who out[261]", "No instruction"),
            "watch sum",
            ("reverse-continue", "Old value = 0\nNew value = 3\n", place("adds")),
            ("print step", "= 3\n"),
            ("reverse-continue", "Old value = -2\nNew value = 0\n"),
            ("print sum", "= -2\n"),
            ("print out[5]", f"= {result_at(5)}\n"),
            "delete",
            ("reverse-continue", "start of the launch"),
            ("print *(int*)($arg0 + 5)", "= 0\n"),
            ("continue", f"out[130] = {result_at(130)}\n"),
        )
        self.assertEqual(printed.count("five\n"), 1)

    def test_backwards(self):
        in_parallel(self, self.check_backwards, ["gfx90a", "gfx1201"])

    def test_it_stops_at_a_finding(self):
        self.on(
            "gfx942",
            ("run", "Stopped at a finding, out-of-bounds", f"{place('stores')}, workgroup (2, 0, 0), wave 1, lane 63"),
            ("print index", "= 383\n"),
            "reverse-stepi 3",
            ("continue", "1 finding: 1 out-of-bounds", "exited with status 1"),
            options=["--check"],
            arguments=["short"],
        )

    def test_mistakes_leave_it_running(self):
        self.on(
            "gfx942",
            ("print 1", "error[debug]: no kernel is stopped"),
            ("contnue", "did you mean continue?"),
            "break nowhere.hip:1",
            "start",
            ("print 1 +", "error[debug]: the expression has its end"),
            ("print 1 / 0", "error[debug]"),
            ("print *(int*)8", "error[debug]"),
            ("print $v999", "no register 'v999'"),
            ("lane 64", "no lane '64'"),
            ("group 3", "no workgroup '3'"),
            ("print 6 * 7", "= 42\n"),
            ("continue", "No kernel that ran has code for breakpoint 1"),
        )

    def test_a_kernel_in_assembly(self):
        code = self.folder / "tiles.hsaco"
        run(CLANG, "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-g", HERE / "tiles.s", "-o", code)
        self.converse(
            [code, "--grid", 1, "--block", 64],
            "break multiplied",
            ("run", "tiles.s:"),
            # A has i + 16 k in row i and column k, and B is all ones.
            ("tile A", "\n2: ... 2 18 34 50\n"),
            ("tile D", "\n2: ... 104 104 104"),
            ("print/f $v1[7]", "= 7\n"),
            ("print/h $v3", "= {1, -2}\n"),
            ("info registers v0", "{0, 1, 2, 3,"),
            ("who $v1", "v_cvt_f32_u32"),
            "watch $s10",
            ("continue", "Old value = 0\nNew value = 77\n"),
            ("reverse-stepi", "=> ...s_mov_b32 s10, 0x4d"),
            ("print $s10", "= 0\n"),
            "delete",
            ("continue", "error[", "global_store_dword"),
            ("print $v[8:9]", "= 16\n"),
        )

    def test_compare_names_planted_bugs(self):
        gemm = self.folder / "gemm"
        run(WAVEKILN, "cc", "--offload-arch=gfx942", "-O3", ROOT / "examples/tune_gemm/gemm.hip", "-o", gemm)
        path = os.pathsep.join([str(Path(WAVEKILN).parent), os.environ["PATH"]])
        run(ROOT / "scripts/plant_bugs.py", "--count", 4, "--least", 3, gemm, PATH=path)

    def test_an_mlir_program(self):
        self.converse(
            ["--device", "emu:gfx942", "--", ROOT / "examples/vector_add.mlir"],
            ("start", "workgroup (0, 0, 0), wave 0"),
            ("stepi 2", "=> "),
            ("continue", "The program exited"),
        )

    def test_a_terminal_has_history(self):
        main, terminal = pty.openpty()
        command = [WAVEKILN, "debug", "--", self.program]
        with subprocess.Popen(command, stdin=terminal, stdout=terminal, env=os.environ | {"TERM": "xterm"}) as debugger:
            os.close(terminal)
            # The up arrow brings the first line back, and a backspace takes off its last letter.
            for keys, answer in [(b"", b""), (b"break ab\n", b"1 at ab"), (b"\x1b[A\x7fc\n", b"2 at ac")]:
                # libedit shows its prompt before it takes over the terminal, which would eat a backspace.
                while termios.tcgetattr(main)[3] & termios.ICANON and debugger.poll() is None:
                    time.sleep(0.01)
                os.write(main, keys)
                shown = b""
                while not re.search(re.escape(answer) + rb".*\(wavekiln\) ", shown, re.DOTALL):
                    if not select.select([main], [], [], 60)[0]:
                        debugger.kill()
                        self.fail(f"the debugger stopped after {shown!r}")
                    shown += os.read(main, 4096)
                    self.assertNotIn(b"error", shown)
            os.write(main, b"quit\n")
        os.close(main)
        self.assertEqual(debugger.returncode, 0)

    @unittest.skipUnless(shutil.which("node") and NODE_MODULES.exists(), "scripts/setup installs the test client")
    def test_an_editor(self):
        run("node", HERE / "adapter.js", WAVEKILN, self.program, SOURCE, NODE_PATH=str(NODE_MODULES))


if __name__ == "__main__":
    unittest.main()
