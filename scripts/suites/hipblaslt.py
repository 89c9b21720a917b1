"""Random problems for hipblaslt-bench, which checks them on the CPU. Debian does not package hipBLASLt's tests."""

import csv
import random
from collections.abc import Iterator
from fnmatch import fnmatchcase

from suites.shard import Outcome, Shard, Suite

PROBLEMS = 1000
# Of the norm of the error, relative to that of the result: a few units in the last place.
TOLERANCES = {"f32_r": 1e-5, "f16_r": 2e-3, "bf16_r": 1.6e-2}


def random_problem(chance: random.Random) -> str:
    def size() -> int:
        return chance.choice([chance.randint(1, 40), chance.randint(41, 600), 64 * chance.randint(1, 8)])

    return (
        f"-r {chance.choice(list(TOLERANCES))} -m {size()} -n {size()} -k {size()} "
        f"--transA {chance.choice('NT')} --transB {chance.choice('NT')} --batch_count {chance.choice([1, 1, 3])} "
        f"--alpha {chance.choice([1, 2])} --beta {chance.choice([0, 1, -2])} "
        f"--activation_type {chance.choice(['none', 'none', 'relu', 'gelu'])}"
        f"{chance.choice(['', ' --bias_vector'])}{chance.choice(['', '', ' --scaleAlpha_vector'])}"
    )


class HipblasltBench(Suite):
    packages = ("libhipblaslt1-bench", "libopenblas0-serial")
    PROGRAM = "/usr/libexec/rocm/libhipblaslt1-bench/hipblaslt-bench"

    def run(self, shard: Shard) -> Iterator[Outcome]:
        chance = random.Random(0)
        problems = [random_problem(chance) for _ in range(PROBLEMS)]
        for problem in shard.share_of(shard.sample_of([p for p in problems if fnmatchcase(p, shard.pattern or "*")])):
            command = [self.PROGRAM, *problem.split(), "--verify", "--iters", "1", "--cold_iters", "0"]
            program = shard.start(command)
            lines = list(program)
            results = list(csv.DictReader(line for line in lines if line.count(",") > 30))
            if any("NO solution found" in line for line in lines):
                yield Outcome(problem, "skipped")
            elif program.status != 0 or not results:
                yield Outcome(problem, program.verdict_on_unfinished(), "".join(lines))
            elif float(results[0]["norm_error"]) <= TOLERANCES[results[0]["d_type"]]:
                yield Outcome(problem, "passed")
            else:
                yield Outcome(problem, "failed", "".join(lines))
