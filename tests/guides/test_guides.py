"""Runs the console blocks of the README and the guides, a page at a time, and compares what they print.

In the expected text, `...` stands for anything, and so does a time. What follows the debugger's prompt is its input.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import LLVM, WAVEKILN, in_parallel

ROOT = Path(__file__).parents[2]
BUILD = Path(WAVEKILN).parents[1]
TYPED = re.compile(r"^\(wavekiln\) (.*\n)", re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs/guides").glob("*.md"))]


def steps_in(page):
    """Each command, with the lines that a backslash joins to it, and its output."""
    blocks = re.findall(r"^```console\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return re.findall(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", "".join(blocks), re.MULTILINE)


def pattern_of(expected):
    return ".*".join(map(re.escape, re.split(r"\.\.\.\n?|[\d.]+ ms", TYPED.sub("", expected))))


class Guides(unittest.TestCase):
    def follow(self, page):
        steps = steps_in(page)
        self.assertTrue(steps)
        environment = os.environ | {
            "PATH": os.pathsep.join([str(BUILD / "bin"), str(LLVM), os.environ["PATH"]]),
            "WAVEKILN_HIP_LIBRARY": "/missing",
            "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0:allow_user_poisoning=0",
        }
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "examples").symlink_to(ROOT / "examples")
            Path(scratch, "build").symlink_to(BUILD)
            for command, expected in steps:
                shell = ["bash", "-o", "pipefail", "-c", f"exec 2>&1\n{command}"]
                typed = "".join(TYPED.findall(expected))
                done = subprocess.run(
                    shell, cwd=scratch, env=environment, input=typed, capture_output=True, text=True, check=False
                )
                report = f"$ {command}{done.stdout}"
                printed = done.stdout.replace(" \n", "\n")
                self.assertTrue(re.fullmatch(pattern_of(expected), printed, re.DOTALL), report)
                self.assertEqual(done.returncode != 0, "error[" in expected, report)

    def test_pages(self):
        in_parallel(self, self.follow, PAGES)


if __name__ == "__main__":
    unittest.main()
