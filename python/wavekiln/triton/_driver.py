"""Triton's driver for AMD, with wavekiln in the place of PyTorch and of HIP's library."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import triton
from triton.backends.amd.compiler import HIPBackend
from triton.backends.amd.driver import HIPDriver
from triton.backends.compiler import GPUTarget
from triton.runtime import Autotuner, Heuristics, JITFunction

from ..results import DeviceInfo
from ._devices import active_device, benchmark
from ._launcher import Function, Launcher
from ._tensors import for_triton, is_within_2_gib


class Driver(HIPDriver):  # type: ignore[misc]
    def __init__(self) -> None:
        self.utils, self.launcher_cls = self, Launcher
        # Triton keeps its compiled kernels by a device's number, so devices with one id share a number.
        self._devices: list[DeviceInfo] = []

    @staticmethod
    def is_active() -> bool:
        return True

    def get_current_device(self) -> int:
        info = active_device().info
        if not info.target.startswith("gfx"):
            raise ValueError(f"wavekiln.triton is for AMD's targets, and {info.id} is {info.target}")
        if info not in self._devices:
            self._devices.append(info)
        return self._devices.index(info)

    def get_current_stream(self, device: int | None = None) -> int:
        return 0

    def get_current_target(self) -> Any:
        info = self._devices[self.get_current_device()]
        return GPUTarget("hip", info.target.partition(":")[0], info.wave_size)

    def get_benchmarker(self) -> Callable[..., object]:
        return benchmark

    def get_device_properties(self, device: int) -> dict[str, object]:
        info = self._devices[device]
        return {
            "arch": info.target,
            "max_shared_mem": info.lds_bytes,
            "multiprocessor_count": info.compute_units,
            "warpSize": info.wave_size,
        }

    def load_binary(self, name: str, image: bytes, lds: int, device: int) -> tuple[Function, Function, int, int, int]:
        function = Function(name, image)
        info = function.on(active_device()).info
        return function, function, info.vgprs, info.scratch_bytes // 4, info.max_workgroup_size


def _taking_arrays(run: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(run)
    def wrapped(self: object, *arguments: Any, **named: Any) -> Any:
        __tracebackhide__ = True
        return run(self, *map(for_triton, arguments), **{key: for_triton(value) for key, value in named.items()})

    return wrapped


def install() -> None:
    # Triton's own asks PyTorch.
    HIPBackend.is_within_2gb = staticmethod(is_within_2_gib)
    for kind in (JITFunction, Autotuner, Heuristics):
        kind.run = _taking_arrays(kind.run)
    triton.runtime.driver.set_active(Driver())
