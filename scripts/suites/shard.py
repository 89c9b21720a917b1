"""One share of a suite on one target, and what every suite has in common."""

import os
import random
import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from suites.root import Root

T = TypeVar("T")
Verdict = Literal["passed", "skipped", "failed", "crashed", "timed out"]


@dataclass(frozen=True)
class Outcome:
    test: str
    verdict: Verdict
    log: str = ""


class Program:
    """A running program whose output can be read, and which is ended if one of its tests takes too long."""

    def __init__(self, command: Sequence[str], folder: Path, seconds: float) -> None:
        self.has_timed_out = False
        self._seconds = seconds
        self._ended = threading.Event()
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        self.restart_clock()
        threading.Thread(target=self._watch, daemon=True).start()

    def _kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def _watch(self) -> None:
        while not self._ended.wait(self._deadline - time.monotonic()):
            if time.monotonic() >= self._deadline:
                self.has_timed_out = True
                self._kill()
                return

    def restart_clock(self) -> None:
        self._deadline = time.monotonic() + self._seconds

    def __iter__(self) -> Iterator[str]:
        assert self._process.stdout
        try:
            yield from self._process.stdout
            self._process.wait()
        finally:
            self._ended.set()
            self._kill()

    @property
    def status(self) -> int:
        return self._process.wait()

    def verdict_on_unfinished(self) -> Verdict:
        return "timed out" if self.has_timed_out else "crashed"


@dataclass(frozen=True)
class Shard:
    root: Root
    wavekiln: Sequence[str]  # The command up to the `--` before the program.
    scratch: Path
    index: int
    count: int
    sample: int | None
    seed: int
    pattern: str | None
    seconds: float

    def start(self, command: Sequence[str], environment: Mapping[str, str] | None = None) -> Program:
        settings = ["env", *(f"{name}={value}" for name, value in environment.items())] if environment else []
        return Program(self.root.entering([*settings, *self.wavekiln, *command]), self.scratch, self.seconds)

    def output_of(self, command: Sequence[str], environment: Mapping[str, str] | None = None) -> list[str]:
        program = self.start(command, environment)
        lines = list(program)
        if program.status != 0:
            raise SystemExit(f"error: {command[0]} ended with status {program.status}:\n{''.join(lines[-20:])}")
        return lines

    def sample_of(self, items: Sequence[T]) -> list[T]:
        """In their order. Every shard draws the same."""
        if self.sample is None or self.sample >= len(items):
            return list(items)
        return [items[at] for at in sorted(random.Random(self.seed).sample(range(len(items)), self.sample))]

    def share_of(self, items: Sequence[T]) -> Sequence[T]:
        """As GoogleTest deals tests out."""
        return items[self.index :: self.count]


class Suite(ABC):
    packages: Sequence[str]

    def prepare(self, root: Root) -> None:
        """Runs once on each host, before any shard."""
        root.fetch(self.packages)

    @abstractmethod
    def run(self, shard: Shard) -> Iterator[Outcome]: ...
