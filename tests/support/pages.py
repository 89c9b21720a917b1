"""Runs the console blocks of a page of the manual, and compares what they print.

In the expected text, `...` stands for anything, and so does a time. What follows the debugger's prompt is its input.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import LLVM, WAVEKILN

ROOT = Path(__file__).parents[2]
BUILD = Path(WAVEKILN).parents[1]
TYPED = re.compile(r"^\(wavekiln\) (.*\n)", re.MULTILINE)


def blocks_in(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def steps_in(page):
    """Each command, with the lines that a backslash joins to it, and its output."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", "".join(blocks_in(page, "console")), re.MULTILINE)


def pattern_of(expected):
    return ".*".join(map(re.escape, re.split(r"\.\.\.\n?|[\d.]+ ms", TYPED.sub("", expected))))


def follow(test, page, **settings):
    steps = steps_in(page)
    test.assertTrue(steps)
    folders = [BUILD / "bin", Path(sys.executable).parent, LLVM]
    environment = os.environ | settings | {
        "PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]]),
        "WAVEKILN_HIP_LIBRARY": "/missing",
        "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0:allow_user_poisoning=0",
    }  # fmt: skip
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
            test.assertTrue(re.fullmatch(pattern_of(expected), printed, re.DOTALL), report)
            test.assertEqual(done.returncode != 0, "error[" in expected, report)
