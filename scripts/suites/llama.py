"""llama.cpp's tests, which compare its HIP backend with its CPU backend."""

import csv
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from suites.shard import Outcome, Shard, Suite

PACKAGES = ("llama.cpp-tests", "llama.cpp-tools", "libggml0-backend-hip")
PROGRAMS = "/usr/libexec/x86_64-linux-gnu/llama.cpp-tests"
# Otherwise a failure starts a debugger.
ENVIRONMENT = {"GGML_NO_BACKTRACE": "1"}
COLOUR = re.compile(r"\x1b\[[\d;]*m")


class BackendOperations(Suite):
    packages = PACKAGES
    PROGRAM = (f"{PROGRAMS}/test-backend-ops",)
    BATCH = 100  # So that their names fit a command line.

    def run(self, shard: Shard) -> Iterator[Outcome]:
        listing = shard.output_of([*self.PROGRAM, "support", "-b", "ROCm0", "--output", "csv"], ENVIRONMENT)
        rows = csv.DictReader(line for line in listing if line.startswith('"'))
        supported = dict.fromkeys(f"{row['op_name']}({row['op_params']})" for row in rows if row["supported"] == "1")
        left = list(shard.share_of(shard.sample_of([t for t in supported if fnmatchcase(t, shard.pattern or "*")])))
        while left:
            batch, left = left[: self.BATCH], left[self.BATCH :]
            yield from self.run_batch(shard, batch)

    def run_batch(self, shard: Shard, tests: list[str]) -> Iterator[Outcome]:
        program = shard.start([*self.PROGRAM, "-b", "ROCm0", "-o", ",".join(tests)], ENVIRONMENT)
        left, log = dict.fromkeys(tests), ""
        for line in program:
            log += COLOUR.sub("", line)
            found = re.search(r"  (\w+\(.*\)): (OK|FAIL|not supported)", COLOUR.sub("", line))
            if not found or found[1] not in left:
                continue
            del left[found[1]]
            if found[2] == "FAIL":
                yield Outcome(found[1], "failed", log)
            else:
                yield Outcome(found[1], "passed" if found[2] == "OK" else "skipped")
            log = ""
            program.restart_clock()
        if len(tests) == 1:
            yield from (Outcome(test, program.verdict_on_unfinished(), log) for test in left)
            return
        # A test is named only when it ends, so the one that crashed is found by running the rest alone.
        for test in left:
            yield from self.run_batch(shard, [test])


class Architectures(Suite):
    packages = PACKAGES
    PROGRAM = f"{PROGRAMS}/test-llama-archs"

    def run(self, shard: Shard) -> Iterator[Outcome]:
        # It has no list of its models, but can be asked to save them.
        shard.output_of([self.PROGRAM, "--out", str(shard.scratch), "--seed", str(shard.seed)], ENVIRONMENT)
        names = set()
        for model in shard.scratch.glob("*.gguf"):
            names.add(re.sub(r"-(dense|moe)$", "", model.stem))
            model.unlink()
        for name in shard.share_of(shard.sample_of(sorted(n for n in names if fnmatchcase(n, shard.pattern or "*")))):
            command = [self.PROGRAM, "--arch", f"^{re.escape(name)}$", "--seed", str(shard.seed), "-b", "ROCm0"]
            program = shard.start(command, ENVIRONMENT)
            log = COLOUR.sub("", "".join(program))
            if program.status == 0:
                yield Outcome(name, "passed" if re.search(r"all [1-9]\d* test\(s\) passed", log) else "skipped")
            else:
                yield Outcome(name, "failed" if "Summary" in log else program.verdict_on_unfinished(), log[-4000:])
