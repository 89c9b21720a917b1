"""Compiles, edits, checks, profiles and launches GPU kernels, on a card or on the emulator.

    code = wavekiln.compile(Path("saxpy.ll"), target="gfx942")
    saxpy = wavekiln.Device("emu:gfx942", check=True).load(code).kernel("saxpy")
    saxpy.launch(4, 256, np.float32(3), x, y, np.int32(len(x)))

It needs no NumPy itself: anything with the buffer protocol or with DLPack serves.
"""

from ._errors import CheckError, Error
from ._library import library as _library
from ._runtime import Buffer, Device, Kernel, Module, current_device, profile
from ._tools import check, compile, disasm, inspect, patch
from .results import CheckReport, Finding, Inspection, Profile

__all__ = [
    "Buffer",
    "CheckError",
    "CheckReport",
    "Device",
    "Error",
    "Finding",
    "Inspection",
    "Kernel",
    "Module",
    "Profile",
    "check",
    "compile",
    "current_device",
    "disasm",
    "inspect",
    "patch",
    "profile",
]
__version__: str = _library.wavekiln_version().decode()
