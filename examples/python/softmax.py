"""A Triton kernel on NumPy's arrays. With the argument `unmasked`, it reads past the end of its input."""

import sys

import numpy as np
import triton
import triton.language as tl

import wavekiln.triton  # noqa: F401


@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr, MASKED: tl.constexpr) -> None:
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * width + columns
    inside = columns < width
    row = tl.where(inside, tl.load(x + offsets, mask=inside if MASKED else None), -float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(y + offsets, powers / tl.sum(powers, axis=0), mask=inside)


def main() -> None:
    x = np.random.default_rng(0).standard_normal((1000, 500), dtype=np.float32)
    y = np.empty_like(x)
    softmax[(len(x),)](x, y, x.shape[1], BLOCK=512, MASKED="unmasked" not in sys.argv)
    np.testing.assert_allclose(y, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True), rtol=1e-5)
    print("the softmax is right")


if __name__ == "__main__":
    main()
