"""What the Python tests share: the tools under test, and .npy files of 32-bit words."""

import array
import os
import subprocess
from pathlib import Path

WAVEKILN = os.environ["WAVEKILN"]
CLANG = Path(os.environ["LLVM_BIN"]) / "clang"
HOST_SIMD = ["baseline", "avx2", "avx512"]


def run(*command, **environment):
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, env=os.environ | environment, check=False
    )
    if done.returncode != 0:
        raise AssertionError(f"{' '.join(map(str, command))} gave {done.returncode}:\n{done.stderr.decode()}")
    return done.stdout


def save_words(path, words):
    header = f"{{'descr': '<u4', 'fortran_order': False, 'shape': ({len(words)},), }}".ljust(117) + "\n"
    Path(path).write_bytes(b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + array.array("I", words).tobytes())


def load_words(path):
    data = Path(path).read_bytes()
    return array.array("I", data[10 + int.from_bytes(data[8:10], "little") :])
