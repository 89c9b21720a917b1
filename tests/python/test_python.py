"""The Python package, and through it the C interface, against NumPy."""

import ctypes
import signal
import tempfile
import unittest
from pathlib import Path

import numpy as np
import wavekiln

SAXPY = Path(__file__).parents[2] / "examples/saxpy.ll"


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


if __name__ == "__main__":
    unittest.main()
