"""The suites of AMD's libraries that are GoogleTest programs."""

import mmap
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from suites.root import Root
from suites.shard import Outcome, Shard, Suite, Verdict

# A test may print something with no line end before its verdict.
EVENT = re.compile(r"\[ +(RUN|OK|FAILED|SKIPPED) +\] ([^\s,]+)")
VERDICTS: Mapping[str, Verdict] = {"OK": "passed", "FAILED": "failed", "SKIPPED": "skipped"}
KEPT_LINES = 40
LONGEST_ARGUMENT = 100_000  # Linux allows 128 KiB.


def tests_in(listing: Sequence[str]) -> list[str]:
    tests, group = [], ""
    for line in listing:
        name = line.split("  #")[0].strip()
        if not line.startswith("  "):
            group = name
        elif group.endswith(".") and "DISABLED_" not in group + name:
            tests.append(group + name)
    return tests


@dataclass
class GoogleTestSuite(Suite):
    packages: Sequence[str]
    program: str
    pattern: str
    flags: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)

    def command(self, shard: Shard) -> list[str]:
        return [f"/usr/libexec/rocm/{self.packages[0]}/{self.program}", *self.flags]

    def choose(self, shard: Shard, tests: list[str], pattern: str) -> tuple[list[str], str | None]:
        """The tests of all the shards, and a flag that selects them, if one can."""
        if shard.sample is None:
            return tests, f"--gtest_filter={pattern}"
        chosen = shard.sample_of(tests)
        flags = shard.scratch / "flags"
        flags.write_text(f"--gtest_filter={':'.join(chosen)}\n")
        return chosen, f"--gtest_flagfile={flags}"

    def run(self, shard: Shard) -> Iterator[Outcome]:
        command = self.command(shard)
        pattern = shard.pattern or self.pattern
        listing = [*command, "--gtest_list_tests", f"--gtest_filter={pattern}"]
        chosen, flag = self.choose(shard, tests_in(shard.output_of(listing, self.environment)), pattern)
        left = dict.fromkeys(shard.share_of(chosen))
        if left and flag:
            sharding = {"GTEST_TOTAL_SHARDS": str(shard.count), "GTEST_SHARD_INDEX": str(shard.index)}
            yield from self.run_once(shard, [*command, flag], sharding, left)
        # After a crash, the program starts again with the tests that it had not reached.
        while left:
            before = len(left)
            names = f"{':'.join(left)}:"[:LONGEST_ARGUMENT].rpartition(":")[0]
            ending = yield from self.run_once(shard, [*command, f"--gtest_filter={names}"], {}, left)
            if len(left) == before:
                yield from (Outcome(test, "crashed", f"It was never started.\n{ending}") for test in left)
                return

    def run_once(
        self, shard: Shard, command: Sequence[str], sharding: Mapping[str, str], left: dict[str, None]
    ) -> Generator[Outcome, None, str]:
        environment = {"GTEST_LISTENER": "PASS_LINE_IN_LOG", **self.environment, **sharding}
        program = shard.start([*command, "--gtest_color=no"], environment)
        running, log = None, []
        for line in program:
            log.append(line[:1000])
            del log[KEPT_LINES // 2 : -KEPT_LINES // 2]
            event = EVENT.search(line)
            if event and event[1] == "RUN" and event[2] in left:
                running, log = event[2], []
                del left[event[2]]
                program.restart_clock()
            elif event and event[2] == running:
                yield Outcome(event[2], VERDICTS[event[1]], "".join(log) if event[1] == "FAILED" else "")
                running = None
        if running:
            yield Outcome(running, program.verdict_on_unfinished(), "".join(log))
        return "".join(log)


class RocblasSuite(GoogleTestSuite):
    """Its tests come from a file of a gigabyte, which is cut down first because reading it takes minutes."""

    DATA = "usr/share/librocblas4-tests/data/rocblas_gtest.data"
    CATEGORY_AT = 128  # In a record, after the function's name and the test's.

    def command(self, shard: Shard) -> list[str]:
        cut = shard.scratch / "records"
        with (shard.root.folder / self.DATA).open("rb") as file, cut.open("wb") as out:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            # The header is one record between two marks of eight bytes.
            size = data.find(b"ROCblas\0") - 8
            out.write(data[: size + 16])
            starts = range(size + 16, len(data), size)
            quick = [at for at in starts if self.is_quick(data, at)]
            # Only about two records in three give a test, so the sample is of roughly the size asked for.
            records = replace(shard, sample=None if shard.sample is None or shard.pattern else shard.sample * 3 // 2)
            for at in records.sample_of(quick):
                out.write(data[at : at + size])
        return [*super().command(shard), "--data", str(cut)]

    def choose(self, shard: Shard, tests: list[str], pattern: str) -> tuple[list[str], str | None]:
        # It takes no filter from a file.
        if shard.sample is not None and shard.pattern:
            return shard.sample_of(tests), None
        return tests, f"--gtest_filter={pattern}"

    def is_quick(self, data: mmap.mmap, record: int) -> bool:
        at = record + self.CATEGORY_AT
        return data[at : at + 6] == b"quick\0"


class MiopenSuite(GoogleTestSuite):
    """Debian's MIOpen compiles its kernels with clang, which it runs from a path on the machine that built it."""

    # Its `-isystem /usr/include` would put the C library's headers before those of the C++ library.
    WRAPPER = """#!/bin/bash
kept=()
while (($#)); do
  if [[ $1 == -isystem && $2 == /usr/include ]]; then shift 2; else kept+=("$1") && shift; fi
done
exec /usr/lib/llvm-{version}/bin/{program} "${{kept[@]}}"
"""

    def prepare(self, root: Root) -> None:
        super().prepare(root)
        library = (root.folder / "usr/lib/x86_64-linux-gnu/libMIOpen.so.1").read_bytes()
        found = re.search(rb"\0/(build/[\w/.+-]+/clang-(\d+))\0", library)
        if not found:
            return
        path, version = found[1].decode(), found[2].decode()
        root.fetch([f"{package}-{version}" for package in ("clang", "clang-tools", "llvm", "lld", "rocm-device-libs")])
        for place, program in [(path, "clang"), (f"usr/bin/clang++-{version}", "clang++")]:
            wrapper = root.folder / place
            wrapper.parent.mkdir(parents=True, exist_ok=True)
            wrapper.unlink(missing_ok=True)
            wrapper.write_text(self.WRAPPER.format(version=version, program=program))
            wrapper.chmod(0o755)
