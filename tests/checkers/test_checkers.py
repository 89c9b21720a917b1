"""`run --check` on HIP programs. What each report has to say follows from the source."""

import json
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import WAVEKILN, in_parallel, run

SOURCE = Path(__file__).parent / "mistakes.hip"
TARGETS = {"gfx803": 64, "gfx906": 64, "gfx942": 64, "gfx1030": 32, "gfx1100": 32, "gfx1201": 32}
# These reach no memory at all, which ends the program as it does on ROCm.
FAULTING = {"before", "neighbour", "freed"}
LINES = {
    marker[1]: number
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (marker := re.search(r"  // (\w+)$", line))
}

# The case, its rule, the lines of the access and of the other one, and further facts. `item` is the work-item.
MISTAKES = [
    ("one_byte", "out-of-bounds", ["one_byte"], {"workgroup": [3, 0, 0], "item": 233, "size": 1001, "offset": 1001}),
    ("before", "out-of-bounds", ["copy"], {"item": 0, "size": 1024, "offset": -4, "argument": "1"}),
    ("neighbour", "out-of-bounds", ["copy"], {"size": 4096, "offset": 16384}),
    ("uniform", "out-of-bounds", ["uniform"], {"size": 40, "offset": 40}),
    ("odd_size", "out-of-bounds", [], {"size": 6, "offset": 4}),
    ("freed", "use-after-free", ["copy"], {"number": 2, "offset": 0, "made_at": "made", "freed_at": "freed"}),
    ("unwritten", "uninitialised-memory", ["copy", "copy"], {"item": 255, "number": 3, "offset": 1020}),
    ("atomic", "uninitialised-memory", ["atomic"], {"size": 8, "offset": 0}),
    ("local", "uninitialised-memory", ["local", "local"], {"item": 1}),
    ("leak", "leak", [], {"size": 20, "made_at": "made"}),
    ("host_copy", "out-of-range", [], {}),
    ("lds_unwritten", "uninitialised-lds", ["tile_read", "tile_read"], {"item": 0}),
    ("read_race", "lds-race", ["tile_read", "tile_write"], {}),
    ("byte_race", "lds-race", ["tile_read", "tile_write"], {}),
    ("overwrite_race", "lds-race", ["rotate_read", "rotate_write"], {}),
    ("write_race", "lds-race", ["vote", "vote"], {}),
    ("same_value_race", "lds-race", ["agree", "read_agreed"], {}),
    ("atomic_race", "lds-race", ["bin_read", "bin_update"], {}),
    ("lds_atomic", "uninitialised-lds", ["bin_update"], {"item": 0}),
    ("lds_size", "out-of-bounds", ["dynamic"], {"item": 99}),
    ("lanes_skip", "divergent-barrier", ["some_wait"], {"item": 255}),
    ("waves_skip", "divergent-barrier", ["some_wait"], {}),
]
ALWAYS_RIGHT = ["padding", "own_bytes", "two_barriers", "early_return"]


class Checkers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.program = Path(folder.name) / "mistakes"
        run(WAVEKILN, "cc", "-O2", "-g", f"--offload-arch={','.join(TARGETS)}", SOURCE, "-o", cls.program)

    def findings(self, target, case, is_faulty, *options):
        command = [WAVEKILN, "run", "--check", "--json", *options, "--device", f"emu:{target}", "--", self.program]
        done = subprocess.run([*command, case, str(int(is_faulty))], capture_output=True, text=True, check=False)
        findings = json.loads(done.stdout)["findings"]
        status = 128 + signal.SIGABRT if is_faulty and case in FAULTING else int(bool(findings))
        self.assertEqual(done.returncode, status, done.stderr)
        for finding in findings:
            self.assertIn(f"error[{finding['rule']}]: {finding['message']}", done.stderr)
        return findings

    def check_mistake(self, target, case, rule, markers, facts, *options):
        findings = self.findings(target, case, True, *options)
        finding = next((one for one in findings if one["rule"] == rule), None)
        self.assertIsNotNone(finding, findings)
        # A read that races with the first write may also see nothing written.
        self.assertLessEqual({one["rule"] for one in findings}, {rule, "uninitialised-lds"})
        lines = [place["line"] for place in (finding, finding.get("other", {})) if "line" in place]
        self.assertEqual(sorted(lines[: len(markers)]), sorted(LINES[marker] for marker in markers), finding)

        seen = finding | finding.get("allocation", {})
        if "lane" in seen:
            seen["item"] = seen["wave"] * TARGETS[target] + seen["lane"]
        for key, value in facts.items():
            if key.endswith("_at"):
                self.assertIn(f"mistakes.hip:{LINES[value]}:", seen[key])
            else:
                self.assertEqual(seen[key], value, finding)

    def test_mistakes(self):
        cases = [(target, *mistake) for target in TARGETS for mistake in MISTAKES]
        in_parallel(self, lambda case: self.check_mistake(*case), cases)

    def test_races_are_found_in_any_order(self):
        races = [mistake for mistake in MISTAKES if mistake[1] == "lds-race"]
        cases = [("gfx1201", *race, "--seed", str(seed)) for race in races for seed in range(3)]
        in_parallel(self, lambda case: self.check_mistake(*case), cases)

    def test_no_false_alarms(self):
        names = [mistake[0] for mistake in MISTAKES] + ALWAYS_RIGHT
        cases = [(target, name, False) for target in TARGETS for name in names]
        cases += [("gfx1201", name, False, "--seed", "1") for name in names]
        in_parallel(self, lambda case: self.assertEqual(self.findings(*case), []), cases)

    def test_repeats_are_folded(self):
        # Each of the four waves reads two words that nothing wrote, but only the first finds them so.
        (finding,) = self.findings("gfx942", "atomic", True)
        self.assertEqual(finding["count"], 1)
        # All waves but the first overwrite the vote.
        (finding,) = self.findings("gfx942", "write_race", True)
        self.assertEqual(finding["count"], 3)

    def test_a_rule_can_be_ignored(self):
        self.assertEqual(self.findings("gfx942", "leak", True, "--ignore", "leak"), [])

    def test_a_rule_can_be_ignored_for_one_kernel(self):
        for kernel, count in [("some_wait", 0), ("some_*", 0), ("_Z9some_waitPij", 0), ("copy", 1)]:
            findings = self.findings("gfx942", "lanes_skip", True, "--ignore", f"divergent-barrier:{kernel}")
            self.assertEqual(len(findings), count, kernel)

    def test_a_baseline_leaves_out_only_its_own_findings(self):
        baseline = self.program.with_name("known.json")
        baseline.write_text(json.dumps({"findings": self.findings("gfx942", "lanes_skip", True)}))
        self.assertEqual(self.findings("gfx942", "lanes_skip", True, "--baseline", baseline), [])
        self.assertEqual(len(self.findings("gfx942", "write_race", True, "--baseline", baseline)), 1)


if __name__ == "__main__":
    unittest.main()
