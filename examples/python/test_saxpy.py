"""pytest runs each of these once for every chosen device, with the checks on."""

from pathlib import Path

import numpy as np
import pytest

import wavekiln


@pytest.fixture
def saxpy(device: wavekiln.Device) -> wavekiln.Kernel:
    code = wavekiln.compile(Path(__file__).parents[1] / "saxpy.ll", target=device.info.target)
    return device.load(code).kernel("saxpy")


def test_the_result(saxpy: wavekiln.Kernel) -> None:
    x, y = np.arange(1000, dtype=np.float32), np.ones(1000, dtype=np.float32)
    saxpy.launch(4, 256, np.float32(3), x, y, np.int32(1000))
    assert (y == 3 * x + 1).all()


def test_a_count_that_is_too_large_is_found(saxpy: wavekiln.Kernel) -> None:
    x = np.zeros(1000, dtype=np.float32)
    with pytest.raises(wavekiln.CheckError, match="out-of-bounds"):
        saxpy.launch(4, 256, np.float32(3), x, x, np.int32(1001))
