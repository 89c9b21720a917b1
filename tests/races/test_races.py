"""Races in device memory under `run --check`. What each report has to say follows from the source."""

import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import CPU_FLAGS, WAVEKILN, in_parallel, run

SOURCE = Path(__file__).parent / "races.hip"
# One for each way in which the memory model is put into instructions.
TARGETS = ["gfx906", "gfx942", "gfx1100", "gfx1201"]
LINES = {
    marker[1]: number
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (marker := re.search(r"  // (\w+)$", line))
}

# The case, some words of its message, and the lines of the two accesses.
IN_ONE_LAUNCH = [
    ("exchange", "no barrier", ["exchange_write", "exchange_read"]),
    ("shift", "no barrier", ["shift_read", "shift_write"]),
    ("tiles", "nothing orders", ["tiles", "tiles"]),
    ("vote", "nothing orders", ["vote", "vote"]),
    ("count", "nothing orders", ["count", "count"]),
    ("clear_and_add", "atomically", ["clear", "add"]),
    ("no_release", "did not release", ["send", "receive"]),
    ("no_acquire", "no acquire", ["send", "receive"]),
    ("rounds", "nothing orders", ["round_read", "round_write"]),
    ("locked", "no acquire", ["locked", "locked"]),
]


class Races(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.program = Path(folder.name) / "races"
        options = ["-O2", "-gline-tables-only", "-std=c++17", f"--offload-arch={','.join(TARGETS)}"]
        run(WAVEKILN, "cc", *options, SOURCE, "-o", cls.program)

    def findings(self, device, case, is_faulty, *options):
        command = [WAVEKILN, "run", "--check", "--json", *options, "--device", f"emu:{device}", "--", self.program]
        done = subprocess.run([*command, case, str(int(is_faulty))], capture_output=True, text=True, check=False)
        findings = json.loads(done.stdout)["findings"]
        self.assertEqual(done.returncode, int(bool(findings)), done.stderr)
        return findings

    def only_finding(self, case, rule, *options):
        (finding,) = self.findings("gfx942", case, True, *options)
        self.assertEqual(finding["rule"], rule)
        return finding

    def assert_names_lines(self, finding, markers):
        self.assertCountEqual([finding["line"], finding["other"]["line"]], [LINES[one] for one in markers], finding)

    def test_right_programs_have_no_findings(self):
        cases = [(target, "all", False, *order) for target in TARGETS for order in ([], ["--seed", "1"])]
        in_parallel(self, lambda case: self.assertEqual(self.findings(*case), []), cases)

    def check_race(self, target, case, words, markers, seed):
        findings = self.findings(target, case, True, "--seed", str(seed))
        self.assertEqual({finding["rule"] for finding in findings}, {"memory-race"})
        self.assertIn(words, findings[0]["message"])
        self.assert_names_lines(findings[0], markers)
        whose = [(access["workgroup"], access["wave"]) for access in (findings[0], findings[0]["other"])]
        self.assertNotEqual(*whose)

    def test_races_in_one_launch(self):
        cases = [(target, *race, seed) for seed, target in enumerate(TARGETS) for race in IN_ONE_LAUNCH]
        in_parallel(self, lambda case: self.check_race(*case), cases)

    def test_the_byte_is_named(self):
        # Workgroup 0 ends, and workgroup 1 starts, at byte 32. So do 1 and 2 at byte 64.
        finding = self.only_finding("tiles", "memory-race", "--seed", "1")
        self.assertIn(finding["allocation"]["offset"], [32, 64])
        self.assertEqual(finding["workgroup"][0] * 32 + finding["lane"], finding["allocation"]["offset"])

    def test_launches_on_two_streams(self):
        finding = self.only_finding("event", "stream-race", "--seed", "1")
        self.assert_names_lines(finding, ["produce", "consume"])

    def test_a_fill_and_a_launch(self):
        finding = self.only_finding("fill", "stream-race", "--seed", "1")
        self.assertEqual((finding["line"], finding["allocation"]["offset"]), (LINES["consume"], 1020))
        self.assertRegex(finding["detail"], rf"the fill on stream \d+, queued at .*races.hip:{LINES['fill']}:")

    def test_a_launch_and_a_copy(self):
        finding = self.only_finding("early_copy", "stream-race", "--seed", "1")
        self.assertEqual(finding["other"]["line"], LINES["produce"])
        self.assertIn(f"races.hip:{LINES['early_copy']}:", finding["detail"])

    def test_two_copies(self):
        self.assertIn("copy on another stream", self.only_finding("copies", "stream-race")["message"])

    @unittest.skipUnless("ospke" in CPU_FLAGS, "the host has no protection keys")
    def test_the_host_reads_too_early(self):
        detail = self.only_finding("early_read", "host-race")["detail"]
        self.assertRegex(detail, rf"races.hip:{LINES['early_read']}:.*\n.*races.hip:{LINES['download']}:")

    @unittest.skipUnless("ospke" in CPU_FLAGS, "the host has no protection keys")
    def test_the_host_touches_device_memory(self):
        finding = self.only_finding("direct", "host-access")
        self.assertIn("the host wrote", finding["message"])
        self.assertIn(f"races.hip:{LINES['direct']}:", finding["detail"])
        self.assertEqual(finding["allocation"]["offset"], 12)


if __name__ == "__main__":
    unittest.main()
