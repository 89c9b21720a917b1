"""The work on code that runs no kernel: compiling, inspecting, listing, patching and checking."""

import json
import os
import re
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ._errors import Error
from ._handles import each_of, encoded, json_of, option_list, output_of
from ._library import library as _c
from ._library import program
from .results import CheckReport, Inspection

# A path, the bytes of a file, or assembly, which is any string that has a line break.
Code = str | bytes | os.PathLike[str]
Names = str | Iterable[str]

_ERROR = re.compile(r"^(?:\S.*?: )?error\[([\w-]+)\]: (.*)\n(?:  .*\n)*?  fix: (.*)", re.MULTILINE)


def compile(
    source: str | bytes | os.PathLike[str],
    *,
    target: str | Sequence[str] = (),
    name: str = "source",
    format: str = "bin",
    opt_level: int = 3,
    code_object_version: int = 0,
    kernels: Iterable[str] = (),
    llvm_flags: Iterable[str] = (),
    hip_flags: Iterable[str] = (),
    cache: bool = True,
) -> bytes:
    """A path is read, and text or bytes are the source itself, whose `name` may tell its language."""
    if isinstance(source, os.PathLike):
        name, source = os.fspath(source), Path(source).read_bytes()
    contents = source.encode() if isinstance(source, str) else source
    options = option_list(
        {
            "format": format,
            "O": opt_level,
            "code-object-version": code_object_version,
            "cache": cache,
            "target": target,
            "kernel": kernels,
            "mllvm": llvm_flags,
            "hip-flag": hip_flags,
        }
    )
    return output_of(_c.wavekiln_compile, encoded(name), contents, len(contents), options)


class _Scratch:
    """Holds as files the code that was given in memory. Messages name those without the folder."""

    def __init__(self, folder: str) -> None:
        self.prefix = os.path.join(folder, "")

    def path_of(self, code: Code, stem: str = "code") -> str:
        if isinstance(code, str) and "\n" in code:
            code, stem = code.encode(errors="surrogateescape"), f"{stem}.s"
        if isinstance(code, str | os.PathLike):
            return os.fspath(code)
        Path(self.prefix, stem).write_bytes(code)
        return self.prefix + stem

    def run(self, command: str, files: Iterable[str], options: dict[str, bool | Names], *, most_status: int = 0) -> str:
        """Runs a command of `wavekiln`, and gives what it prints."""
        words = [f"--{key}" for key, value in options.items() if value is True]
        for key, values in options.items():
            words += [] if isinstance(values, bool) else [f"--{key}={it}" for it in each_of(values) if it]
        # A name may start with a dash.
        words += [os.path.join(os.curdir, it) if it.startswith("-") else it for it in files]
        done = subprocess.run([program, command, *words], stdin=subprocess.DEVNULL, capture_output=True, check=False)
        said = done.stderr.decode(errors="replace").replace(self.prefix, "").rstrip()
        if not 0 <= done.returncode <= most_status or (done.returncode and not done.stdout):
            first = _ERROR.search(said)
            raise Error(said or f"wavekiln ended with status {done.returncode}", *(first.groups() if first else ()))
        if said and done.returncode == 0:
            warnings.warn(said, stacklevel=3)
        return done.stdout.decode(errors="surrogateescape").replace(self.prefix, "")


@contextmanager
def _scratch() -> Iterator[_Scratch]:
    with tempfile.TemporaryDirectory(prefix="wavekiln-") as folder:
        yield _Scratch(folder)


def inspect(path: str | bytes | os.PathLike[str]) -> Inspection:
    """The targets and kernels in a file, or in its bytes."""
    with _scratch() as scratch:
        described = json_of(_c.wavekiln_inspect, encoded(scratch.path_of(path)))
    return Inspection(described | {"file": described["file"].removeprefix(scratch.prefix)})


def disasm(code: Code, *, target: str = "", kernels: Names = (), annotate: bool = False) -> str:
    """A listing, which can be edited and given to `patch` or to `compile`."""
    with _scratch() as scratch:
        options: dict[str, bool | Names] = {"target": target, "kernel": kernels, "annotate": annotate}
        return scratch.run("disasm", [scratch.path_of(code)], options)


def check(
    code: Code,
    *,
    target: str = "",
    kernels: Names = (),
    rocm: str = "",
    ignore: Names = (),
    baseline: str | os.PathLike[str] = "",
) -> CheckReport:
    """Why the code would fail to load or to run. Code that cannot be read raises Error."""
    options: dict[str, bool | Names] = {
        "json": True,
        "target": target,
        "kernel": kernels,
        "rocm": rocm,
        "ignore": ignore,
        "baseline": os.fspath(baseline),
    }
    with _scratch() as scratch:
        return CheckReport(json.loads(scratch.run("check", [scratch.path_of(code)], options, most_status=1)))


def patch(
    code: Code,
    *edits: Code,
    target: str = "",
    fit_registers: bool = False,
    force: bool = False,
    add_target: bool = False,
    output: str | os.PathLike[str] | None = None,
) -> bytes:
    """Gives a copy of the code with the edits in it, and also writes that to `output` if there is one.

    An edit that brings in a fault, such as a missing wait, raises Error.
    """
    with _scratch() as scratch:
        files = [scratch.path_of(code), *(scratch.path_of(it, f"edit-{number}") for number, it in enumerate(edits, 1))]
        result = Path(scratch.prefix, "patched") if output is None else Path(output)
        options: dict[str, bool | Names] = {
            "output": str(result),
            "target": target,
            "fit-registers": fit_registers,
            "force": force,
            "add-target": add_target,
        }
        scratch.run("patch", files, options)
        return result.read_bytes()
