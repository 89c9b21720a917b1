"""Triton's kernels through wavekiln.triton, against NumPy."""

import inspect
import sys
import unittest

import ml_dtypes
import numpy as np
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import wavekiln
import wavekiln.triton
from wavekiln.triton import Tensor

from pages import ROOT, follow

RANDOM = np.random.default_rng(1)


@triton.jit
def product(a, b, c, a_strides, b_strides, SIZE: tl.constexpr):
    rows, columns = tl.arange(0, SIZE)[:, None], tl.arange(0, SIZE)[None, :]
    left = tl.load(a + rows * a_strides[0] + columns * a_strides[1])
    right = tl.load(b + rows * b_strides[0] + columns * b_strides[1])
    tl.store(c + rows * SIZE + columns, tl.dot(left, right))


@triton.jit
def scale(x, y, factor, bias, count, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + offsets, offsets < count) * factor
    if bias is not None:
        values += tl.load(bias)
    tl.store(y + offsets, values, offsets < count)


@triton.jit
def accumulate(x, total, count, BLOCK: tl.constexpr):
    partial = tl.zeros([BLOCK], tl.float32)
    for start in range(0, count, BLOCK):
        partial += tl.load(x + start + tl.arange(0, BLOCK))
    tl.atomic_add(total, tl.sum(partial))


@triton.jit
def copy_tile(source, to):
    tl.store(to + tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :], source.load([8, 16]))


class Triton(unittest.TestCase):
    def check_product(self, target, dtype):
        # Small integers are exact in every type.
        a, b = RANDOM.integers(-3, 4, (2, 32, 64)).astype(dtype)
        a, b, c = a[::-1, :32], b[:, ::2].T, np.zeros((32, 32), np.float32)
        with wavekiln.Device(f"emu:{target}", check=True):
            compiled = product[(1,)](a, b, c, Tensor(a).stride(), Tensor(b).stride(), SIZE=32)
        # RDNA 3 rounds even these sums.
        np.testing.assert_allclose(c, a.astype(np.float32) @ b.astype(np.float32), atol=1e-4, rtol=0)
        self.assertIn(target, compiled.asm["amdgcn"])

    def test_products_of_strided_arrays(self):
        for case in [
            ("gfx90a", np.float16),
            ("gfx942", ml_dtypes.float8_e4m3fnuz),
            ("gfx950", ml_dtypes.float8_e5m2),
            ("gfx1100", ml_dtypes.bfloat16),
            ("gfx1201", ml_dtypes.float8_e4m3fn),
        ]:
            with self.subTest(case):
                self.check_product(*case)
        self.assertNotIn("torch", sys.modules)

    def test_kinds_of_argument(self):
        x, y = np.arange(300, dtype=np.float32), np.zeros(300, np.float32)
        scale[lambda meta: (triton.cdiv(300, meta["BLOCK"]),)](x, y, 0.5, None, np.int64(299), BLOCK=128)
        np.testing.assert_array_equal(y, [*(x[:299] / 2), 0])
        with wavekiln.Device("emu:gfx942") as device:
            kept = device.upload(x)
            for _ in range(2):
                scale[(3,)](kept, y=kept, factor=2.0, bias=np.array(1, np.float32), count=300, BLOCK=128)
        np.testing.assert_array_equal(np.asarray(kept), 4 * x + 3)

    def test_a_tensor_descriptor(self):
        source, to = RANDOM.random((20, 32), np.float32), np.ones((16, 16), np.float32)
        copy_tile[(1,)](TensorDescriptor.from_tensor(Tensor(source), [16, 16]), to)
        np.testing.assert_array_equal(to, np.pad(source[8:, 16:], [(0, 4), (0, 0)]))

    def test_a_finding_has_its_python_line(self):
        x = np.zeros(100, np.float32)
        with wavekiln.Device("emu:gfx942", check=True), self.assertRaises(wavekiln.CheckError) as caught:
            scale[(1,)](x, np.zeros(128, np.float32), 0.5, None, 101, BLOCK=128)
        finding = caught.exception.findings[0]
        self.assertEqual((finding.rule, finding.file), ("out-of-bounds", __file__))
        self.assertIn("tl.load(x + offsets", inspect.getsourcelines(sys.modules[__name__])[0][finding.line - 1])

    def test_autotuning_goes_by_the_prediction_and_changes_nothing(self):
        # One wave that loads 64 floats at a time waits 64 times as often as one that loads 4,096.
        configs = [triton.Config({"BLOCK": block}, num_warps=1) for block in (64, 4096)]
        for target, best in [("mi300x", 4096), ("gfx1030", 64)]:
            tuned = triton.autotune(configs, key=["count"])(accumulate)
            total = np.zeros(1, np.float32)
            with wavekiln.Device(f"emu:{target}"):
                tuned[(1,)](np.ones(1 << 14, np.float32), total, 1 << 14)
            self.assertEqual((total[0], tuned.best_config.kwargs["BLOCK"]), (1 << 14, best))

    def test_narrow_floats_keep_their_type_through_dlpack(self):
        class OnlyDlpack:
            def __init__(self, source):
                self.__dlpack__, self.__dlpack_device__ = source.__dlpack__, source.__dlpack_device__

        device = wavekiln.Device("emu:gfx942")
        for dtype in [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2fnuz]:
            values = np.array([[1, -2.5], [0.25, 3]], dtype)
            again = np.asarray(device.upload(OnlyDlpack(device.upload(values))))
            self.assertEqual((again.dtype, again.tolist()), (values.dtype, values.tolist()))

    def test_page(self):
        follow(self, ROOT / "docs/triton.md")


if __name__ == "__main__":
    unittest.main()
