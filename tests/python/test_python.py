"""The Python package, and through it the C interface, against NumPy."""

import ctypes
import doctest
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

import wavekiln

from pages import ROOT, blocks_in, follow

SAXPY = ROOT / "examples/saxpy.ll"
KERNELS = Path(__file__).with_name("kernels.hip")
PLUGIN = "-p wavekiln.pytest_plugin -p no:cacheprovider"


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OnlyInterface:
    def __init__(self, array):
        self.array, self.__array_interface__ = array, array.__array_interface__


class Package(unittest.TestCase):
    def setUp(self):
        self.device = wavekiln.Device("emu:gfx942")
        self.saxpy = self.device.load(wavekiln.compile(SAXPY, target="gfx942")).kernel("saxpy")
        self.x = np.arange(1000, dtype=np.float32)

    def rule_of(self, call, *arguments, **options):
        with self.assertRaises(wavekiln.Error) as caught:
            call(*arguments, **options)
        self.assertIn(caught.exception.fix, str(caught.exception))
        return caught.exception.rule

    def test_arrays_are_copied_both_ways(self):
        y = np.ones((10, 100), dtype=np.float32)
        self.x.flags.writeable = False
        self.saxpy.launch(4, (256, 1), np.float32(3), self.x, y, ctypes.c_int(1000))
        np.testing.assert_array_equal(y.ravel(), 3 * self.x + 1)

    def test_one_array_is_one_buffer(self):
        expected = 3 * self.x
        self.saxpy.launch(4, 256, np.float32(2), self.x, self.x, np.int32(1000))
        np.testing.assert_array_equal(self.x, expected)

    def test_views_that_overlap_share_their_memory(self):
        source = self.x[:600]
        source.flags.writeable = False
        expected = self.x.copy()
        expected[500:600] += 2 * expected[:100]
        self.saxpy.launch(1, 256, np.float32(2), source, self.x[500:], np.int32(100))
        np.testing.assert_array_equal(self.x, expected)
        self.saxpy.launch(4, 256, np.float32(1), self.x[:], self.x[:], np.int32(1000))
        np.testing.assert_array_equal(self.x, 2 * expected)

    def test_other_protocols(self):
        for wrap in [OnlyDlpack, OnlyInterface]:
            y = np.ones((10, 100), dtype=np.float32)
            self.saxpy.launch(4, 256, np.float32(3), wrap(self.x), wrap(y[5:]), np.int32(500))
            np.testing.assert_array_equal(y.ravel(), [1] * 500 + list(3 * self.x[:500] + 1))
            with self.assertRaisesRegex(ValueError, "C order"):
                self.device.upload(wrap(y.T))
            with self.assertRaisesRegex(wavekiln.Error, "argument 0"):
                self.saxpy.launch(1, 1, wrap(self.x), self.x, self.x, np.int32(1))
            for copy in [np.asarray, np.from_dlpack]:
                read = copy(self.device.upload(wrap(y)))
                self.assertEqual((read.dtype, read.tolist()), (y.dtype, y.tolist()))

    def test_a_signal_stops_a_launch(self):
        endless = """define amdgpu_kernel void @k() {
            br label %again
          again:
            call void asm sideeffect "s_nop 0", ""()
            br label %again
          }"""
        kernel = self.device.load(wavekiln.compile(endless, target="gfx942")).kernel("k")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with self.assertRaises(KeyboardInterrupt):
            kernel.launch(1, 1)
        self.test_one_array_is_one_buffer()

    def test_a_buffer_stays_on_the_device(self):
        y = np.zeros_like(self.x)
        on_device = self.device.upload(y)
        del self.device
        for _ in range(2):
            self.saxpy.launch(4, 256, np.float32(1), self.x, on_device, np.int32(1000))
        self.assertFalse(y.any())
        on_device.read_into(y)
        np.testing.assert_array_equal(y, 2 * self.x)

    def test_options_reach_the_compiler(self):
        self.assertIn(b"v_fmac_f32", wavekiln.compile(SAXPY.read_text(), target="gfx942", format="isa"))
        with tempfile.TemporaryDirectory() as scratch:
            bundle = Path(scratch) / "\u00e9 k.hipfb"
            bundle.write_bytes(wavekiln.compile(SAXPY, target=["gfx906", "gfx1100"], code_object_version=5))
            found = {(one["target"], one["version"]) for one in wavekiln.inspect(bundle)["objects"]}
        self.assertEqual(found, {("gfx906", 5), ("gfx1100", 5)})

    def test_errors_have_their_rules(self):
        self.assertEqual(self.rule_of(wavekiln.compile, "define (", name="k.ll", target="gfx942"), "syntax")
        self.assertEqual(self.rule_of(wavekiln.inspect, "/missing"), "unreadable-input")
        self.assertEqual(self.rule_of(self.device.load, wavekiln.compile(SAXPY, target="gfx906")), "target-mismatch")
        self.assertEqual(self.rule_of(self.saxpy.launch, 1, 1, np.float32(1)), "argument-mismatch")
        null = np.float32(1), None, None, np.int32(1)
        self.assertEqual(self.rule_of(self.saxpy.launch, 1, 1, *null), "illegal-address")
        self.assertEqual(self.rule_of(wavekiln.Buffer(self.device, 4).write, self.x), "out-of-range")

    def test_what_would_be_misread_is_refused(self):
        with self.assertRaisesRegex(TypeError, "numpy.float32"):
            self.saxpy.launch(1, 1, 3.0, self.x, self.x, np.int32(1))
        with self.assertRaisesRegex(ValueError, "ascontiguousarray"):
            self.device.upload(self.x[::2])
        with self.assertRaisesRegex(ValueError, "big-endian"):
            self.saxpy.launch(1, 1, np.float32(3), self.x.astype(">f4"), self.x, np.int32(1))
        with self.assertRaisesRegex(wavekiln.Error, "argument 0 .* f32"):
            self.saxpy.launch(1, 1, np.int32(3), self.x, self.x, np.int32(1))
        with self.assertRaisesRegex(ValueError, "another Device"):
            self.saxpy.launch(1, 1, np.float32(3), wavekiln.Device("emu").upload(self.x), self.x, np.int32(1))
        with self.assertRaisesRegex(ValueError, "sizes"):
            self.saxpy.launch(-1, 1)


class Watched(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.code = wavekiln.compile(KERNELS, target="gfx942", hip_flags=["-g"])

    def line_of(self, text):
        return next(number for number, line in enumerate(KERNELS.read_text().splitlines(), 1) if text in line)

    def test_variables(self):
        module = wavekiln.Device("emu:gfx942").load(self.code)
        self.assertEqual(sorted(module.kernel_names), ["count", "reverse"])
        self.assertIn("total", module.variable_names)
        total = module.variable("total")
        total.write(np.int32(5))
        module.kernel("count").launch(3, 64)
        self.assertEqual(np.asarray(total).view(np.int32).tolist(), [5 + 3 * 64])
        with self.assertRaisesRegex(wavekiln.Error, "variable-not-found"):
            module.variable("totl")
        with self.assertRaisesRegex(ValueError, "2 kernels"):
            module.kernel()

    def test_each_launch_with_a_finding_raises(self):
        device = wavekiln.Device("emu:gfx942", check=True)
        reverse = device.load(self.code).kernel("reverse")
        values = np.arange(128, dtype=np.int32)
        for _ in range(2):
            with self.assertRaises(wavekiln.CheckError) as caught:
                reverse.launch(1, 128, values.copy(), np.int32(0))
            races = [it for it in pickle.loads(pickle.dumps(caught.exception)).findings if it.rule == "lds-race"]
            self.assertEqual({races[0].line, races[0].other.line}, {self.line_of("= values["), self.line_of("= tile[")})
            self.assertIn("kernels.hip", str(caught.exception))
        reverse.launch(1, 128, values, np.int32(1))
        self.assertEqual(values.tolist(), list(range(127, -1, -1)))
        self.assertIn("lds-race", [finding.rule for finding in device.findings])

    def test_a_fault_is_a_finding_and_a_refusal_is_not(self):
        reverse = wavekiln.Device("emu:gfx942", check=True).load(self.code).kernel("reverse")
        values = np.arange(128, dtype=np.int32)
        self.assertRaises(wavekiln.CheckError, reverse.launch, 1, 128, None, np.int32(1))
        with self.assertRaises(wavekiln.Error) as caught:
            reverse.launch(1, 2000, values, np.int32(1))
        self.assertEqual(caught.exception.rule, "block-too-large")
        reverse.launch(1, 128, values, np.int32(1))

    def test_devices_do_not_share_findings(self):
        devices = [wavekiln.Device("emu:gfx942", check=True, ignore=rules) for rules in ([], "uninitialised-memory")]
        kernels = [device.load(self.code).kernel("reverse") for device in devices]
        with self.assertRaisesRegex(wavekiln.CheckError, "uninitialised-memory"):
            kernels[0].launch(1, 128, wavekiln.Buffer(devices[0], 512), np.int32(1))
        kernels[1].launch(1, 128, wavekiln.Buffer(devices[1], 512), np.int32(1))
        self.assertEqual(devices[1].findings, [])

    def test_what_cannot_be_watched_is_refused(self):
        for id, options in [("hip:0", {"check": True}), ("emu", {"ignore": "leak"}), ("emu", {"cold": True})]:
            self.assertRaises(wavekiln.Error, wavekiln.Device, id, **options)
        self.assertRaises(wavekiln.Error, wavekiln.Device, check=True, ignore="no-such-rule")
        self.assertRaises(ValueError, getattr, wavekiln.Device(profile=True), "findings")
        self.assertRaises(ValueError, getattr, wavekiln.Device(check=True), "profiles")

    def test_a_command_does_not_vouch_for_a_device_that_it_cannot_see(self):
        script = "import wavekiln; wavekiln.Buffer(wavekiln.Device(), 4); wavekiln.Device(check=True)"
        command = [os.environ["WAVEKILN"], "run", "--check", "--device", "emu", "--", sys.executable, "-c", script]
        self.assertIn("error[unwatched]", subprocess.run(command, capture_output=True, text=True, check=False).stderr)

    def test_profiles(self):
        values = np.arange(128, dtype=np.int32)
        sample = wavekiln.profile(self.code, 1, 128, values, np.int32(1), kernel="reverse", device="emu:mi300x")
        self.assertEqual(values[0], 0)
        self.assertIn(self.line_of("= values["), [line.line for line in sample.source_lines])
        self.assertIn("This is a prediction", str(sample))
        device = wavekiln.Device("emu:mi300x", profile=True)
        reverse = device.load(self.code).kernel("reverse")
        for _ in range(3):
            reverse.launch(1, 128, values, np.int32(1))
        (whole,) = device.profiles
        self.assertEqual((values[0], whole.launches), (127, 3))
        self.assertAlmostEqual(whole.microseconds, 3 * sample.microseconds, delta=0.01)


class Tools(unittest.TestCase):
    def setUp(self):
        self.code = wavekiln.compile(SAXPY, target="gfx942")
        self.folder = Path(tempfile.mkdtemp(prefix="\u00e9 "))
        self.addCleanup(shutil.rmtree, self.folder)

    def test_an_unedited_listing_gives_the_same_file(self):
        (self.folder / "k.hsaco").write_bytes(self.code)
        listing = wavekiln.disasm(self.folder / "k.hsaco", annotate=True)
        with self.assertWarnsRegex(UserWarning, "unchanged"):
            self.assertEqual(wavekiln.patch(self.code, listing, output=self.folder / "new"), self.code)
        self.assertEqual((self.folder / "new").read_bytes(), self.code)

    def test_a_faulty_edit_is_refused(self):
        edit = wavekiln.disasm(self.code).replace("s_waitcnt vmcnt(0)", "s_nop 0")
        with self.assertRaises(wavekiln.Error) as caught:
            wavekiln.patch(self.code, edit)
        self.assertEqual(caught.exception.rule, "missing-wait")
        self.assertIn("s_waitcnt", caught.exception.fix)
        self.assertNotIn(tempfile.gettempdir(), str(caught.exception))
        with self.assertWarnsRegex(UserWarning, "missing-wait"):
            forced = wavekiln.patch(self.code, edit, force=True)
        self.assertFalse(wavekiln.check(forced))
        self.assertTrue(wavekiln.check(forced, ignore="missing-wait"))

    def test_check(self):
        self.assertTrue(wavekiln.check(self.code))
        self.assertEqual([it.rule for it in wavekiln.check(self.code, target="gfx1100").errors], ["target-mismatch"])
        for function in [wavekiln.check, wavekiln.disasm, wavekiln.inspect]:
            with self.assertRaises(wavekiln.Error) as caught:
                function("-missing")
            self.assertEqual(caught.exception.rule, "unreadable-input")


class Pytest(unittest.TestCase):
    def outcome_of(self, tests, *options):
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "test_it.py").write_text(tests)
            command = [sys.executable, "-m", "pytest", "-q", *PLUGIN.split(), *options]
            return subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False).stdout

    def test_a_finding_fails_a_test(self):
        tests = f"""
import numpy as np, pathlib, pytest, wavekiln
def overrun(device):
    code = wavekiln.compile(pathlib.Path({str(SAXPY)!r}), target=device.info.target)
    x = np.zeros(3, np.float32)
    device.load(code).kernel().launch(1, 4, np.float32(1), x, x, np.int32(4))
def test_overrun(device): overrun(device)
@pytest.mark.wavekiln_devices("emu:gfx908")
@pytest.mark.wavekiln_ignore("out-of-bounds:saxpy")
def test_known(device): overrun(device)
"""
        printed = self.outcome_of(tests)
        self.assertIn("2 failed, 1 passed", printed)
        self.assertRegex(printed, r"(?s)error\[out-of-bounds\].*test_overrun\[emu:gfx1100\]")
        self.assertIn("1 failed, 1 passed", self.outcome_of(tests, "-o", "wavekiln_devices=gfx900"))

    def test_a_projects_own_fixture_is_left_alone(self):
        tests = "import pytest\n@pytest.fixture\ndef device(): return 7\ndef test_it(device): assert device == 7"
        self.assertIn("1 passed", self.outcome_of(tests))


class Manual(unittest.TestCase):
    def test_page(self):
        page = ROOT / "docs/python.md"
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(ROOT)
        session = doctest.DocTestParser().get_doctest("".join(blocks_in(page, "pycon")), {}, page.name, None, 0)
        failed, attempted = doctest.DocTestRunner().run(session)
        self.assertEqual((failed, attempted > 0), (0, True))
        follow(self, page, PYTEST_ADDOPTS=PLUGIN)


if __name__ == "__main__":
    unittest.main()
