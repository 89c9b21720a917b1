"""Each instruction against the ISA manual. ONLY=gfx11.*/32 picks machines."""

import os
import unittest
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from aligned_sums import BYTE_GENERATIONS, GENERATIONS
from branches import Branches
from chains import Chain, Choices, Shuffles, Sums
from coverage_report import all_coverage, never_tested, report
from idioms import Idioms
from machines import MACHINES, Machine
from masks import Masks
from nans import Nans
from sequences import ScalarFloats, Sequence, sequence_failures
from small_numbers import SmallNumbers
from suite import line_cases, table_cases, wide_cases
from wide import wide_failures

from cases import failures
from harness import HOST_SIMD, in_parallel, jit_in_turn

REPORT = Path(__file__).parents[2] / "docs/isa-coverage.md"
# The lit and hip tests have these.
IN_WHOLE_KERNELS = {
    *("s_endpgm", "s_code_end", "v_illegal", "v_mfma_ld_scale_b32", "s_sendmsg"),
    *("v_wmma_ld_scale_paired_b32", "v_wmma_ld_scale16_paired_b64"),
    *("ds_gws_init", "ds_gws_barrier"),
}


def all_failures(machine):
    wide = wide_cases(machine)
    return failures(line_cases(machine), machine) + (wide_failures(wide, machine) if wide else [])


class Instructions(unittest.TestCase):
    def test_every_case(self):
        machines = [machine for machine in MACHINES if machine.matches(os.environ.get("ONLY", ""))]
        with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for machine, finished in [(machine, pool.submit(all_failures, machine)) for machine in machines]:
                with self.subTest(str(machine)):
                    if found := finished.result():
                        self.fail("\n" + "\n".join(found[:40]))

    def test_a_wrong_expectation_is_noticed(self):
        found = failures(["v_add_u32 v0, 1, v20 |  | v0[3]=5 v0[4]=5"], Machine("gfx906"))
        self.assertEqual(len(found), len(HOST_SIMD) + len(Machine("gfx906").jit_for_tables()))


@unittest.skipUnless(jit_in_turn(0), "the JIT needs AVX2")
class Jit(unittest.TestCase):
    def test_sequences_give_what_the_interpreter_does(self):
        self.check_all(Sequence, [Machine("gfx906"), Machine("gfx950"), Machine("gfx1151"), Machine("gfx1201", 32)])

    def test_chains_give_what_the_interpreter_does(self):
        self.check_all(Chain, [Machine("gfx942"), Machine("gfx1201", 32)])

    def test_any_use_of_masks_gives_what_the_interpreter_does(self):
        self.check_all(Masks, [Machine("gfx942"), Machine("gfx1201", 32)])

    def test_narrow_groups_give_what_the_whole_wave_does(self):
        self.check_all(Branches, [Machine("gfx942"), Machine("gfx1201", 32)])

    def test_many_sums_of_products_give_what_the_interpreter_does(self):
        self.check_all(Sums, [Machine("gfx942"), Machine("gfx1201", 32)])

    def test_sums_across_a_wave_give_what_the_interpreter_does(self):
        self.check_all(Shuffles, [Machine("gfx942"), Machine("gfx1201", 32)])

    def test_choices_between_pairs_give_what_the_interpreter_does(self):
        self.check_all(Choices, [Machine("gfx942"), Machine("gfx1201", 32)])

    def test_roots_and_divisions_give_what_the_interpreter_does(self):
        self.check_all(Idioms, [Machine("gfx942"), Machine("gfx1201", 32)])

    def test_nans_that_are_dropped_or_kept_give_what_the_interpreter_does(self):
        self.check_all(Nans, [Machine("gfx942"), Machine("gfx1201", 32)])

    def test_scalar_floats_give_what_the_interpreter_does(self):
        self.check_all(ScalarFloats, [Machine("gfx1151"), Machine("gfx1201", 32)])

    def test_work_on_bytes_and_halves_gives_what_the_interpreter_does(self):
        self.check_all(SmallNumbers, [Machine("gfx942"), Machine("gfx1201", 32)])

    def check_all(self, kind, machines):
        seeds = range(*map(int, os.environ.get("SEEDS", "0:4").split(":")))
        in_parallel(self, self.check, [(kind, machine, seed) for machine in machines for seed in seeds])

    def check(self, case):
        if found := sequence_failures(*case):
            self.fail("\n".join(found))


class Coverage(unittest.TestCase):
    def test_every_line_of_the_tables_runs_somewhere(self):
        run = set().union(*map(line_cases, MACHINES))
        self.assertEqual([line for _, line in table_cases() if line not in run], [])

    def test_every_way_of_adding_products_runs_somewhere(self):
        targets = [*GENERATIONS, *BYTE_GENERATIONS]
        unused = [target for target in targets if not any(machine.matches(target) for machine in MACHINES)]
        self.assertEqual(unused, [])

    def test_report(self):
        coverage = all_coverage()
        for target, one in coverage.items():
            self.assertGreaterEqual(len(one.implemented) / len(one.decodable), 0.98, target)
        self.assertEqual(never_tested(coverage), IN_WHOLE_KERNELS)
        if os.environ.get("UPDATE"):
            REPORT.write_text(report(coverage))
        self.assertEqual(REPORT.read_text(), report(coverage))


if __name__ == "__main__":
    unittest.main()
