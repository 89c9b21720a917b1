"""Importing this makes Triton's kernels run on wavekiln, on NumPy's arrays and with no PyTorch.

    import wavekiln.triton

    add[(4,)](x, y, out, len(x), BLOCK=256)

They run on the device of the innermost `with wavekiln.Device(...)`. With none, they run on that of `wavekiln run`
or of $WAVEKILN_DEVICE, and else on emu:gfx942.
"""

from ._driver import install as _install
from ._tensors import Tensor

__all__ = ["Tensor"]

_install()
