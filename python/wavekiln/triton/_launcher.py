"""Turns the arguments of a Triton kernel into those of its machine code, and launches that."""

import ctypes
import dataclasses
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._arrays import HostArray, strided_array
from .._errors import Error
from .._runtime import Buffer, Device, Kernel
from ._devices import active_device, trials
from ._tensors import data_of

_SCALARS = {
    "i1": np.int8,
    "u1": np.uint8,
    **{f"i{bits}": np.dtype(f"int{bits}").type for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}").type for bits in (8, 16, 32, 64)},
    **{f"{name}{bits}": np.dtype(f"float{bits}").type for name in ("f", "fp") for bits in (16, 32, 64)},
}


def _unsupported(what: str) -> Error:
    message, fix = f"{what} cannot be launched through wavekiln.triton", "leave that feature out of the kernel"
    return Error(f"error[unsupported]: {message}\n  fix: {fix}", "unsupported", message, fix)


class Function:
    """A compiled kernel. Triton keeps one for a target, and it stays loaded on the last device that ran it."""

    def __init__(self, name: str, image: bytes) -> None:
        self.name, self.image = name, image
        self._kernel: Kernel | None = None

    def on(self, device: Device) -> Kernel:
        kernel = self._kernel
        if kernel is None or kernel.device is not device:
            kernel = self._kernel = device.load(self.image).kernel(self.name)
        return kernel


def _pointer(value: Any) -> Any:
    value = data_of(value)
    if isinstance(value, Buffer):
        return value
    if value is None or isinstance(value, int):
        return ctypes.c_void_p(value)
    array = strided_array(value)
    return array if array.shape else dataclasses.replace(array, shape=(1,), strides=None)


def _parameters(kind: Any, value: Any) -> Iterator[Any]:
    if isinstance(kind, tuple):
        for pair in zip(kind, value, strict=True):
            yield from _parameters(*pair)
    elif kind.startswith("*"):
        yield _pointer(value)
    elif kind.startswith("tensordesc"):
        # The kernel takes it apart, and wants its shape and strides twice.
        yield _pointer(value.base)
        yield from map(np.int64, [*value.shape, *value.strides])
        yield np.int8(value.padding == "nan")
        yield from map(np.int32, value.shape)
        yield from map(np.int64, value.strides)
    elif kind == "bf16":
        # Triton's own launcher cuts the low bits off too.
        yield np.uint16(int.from_bytes(struct.pack("<f", value)[2:], "little"))
    elif kind != "constexpr":
        yield _SCALARS[kind](value)


def _left_unchanged(argument: Any) -> Any:
    if isinstance(argument, Buffer):
        return np.asarray(argument).tobytes()
    return dataclasses.replace(argument, is_writable=False) if isinstance(argument, HostArray) else argument


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        if metadata.num_ctas > 1:
            raise _unsupported("a kernel with num_ctas above 1")
        if getattr(metadata, "tensordesc_meta", None):
            raise _unsupported("a tensor descriptor that the host has to encode")
        if metadata.profile_scratch_size:
            raise _unsupported("a kernel with Proton's instrumentation")
        self.kinds, self.metadata = tuple(source.signature.values()), metadata

    def __call__(self, x: int, y: int, z: int, _stream: int, function: Function, *rest: Any) -> None:
        __tracebackhide__ = True
        _packed_metadata, launch_metadata, on_enter, on_exit, *values = rest
        if on_enter is not None:
            on_enter(launch_metadata)
        if x * y * z > 0:
            self._launch(function, (x, y, z), list(_parameters(self.kinds, values)))
        if on_exit is not None:
            on_exit(launch_metadata)

    def _launch(self, function: Function, grid: tuple[int, int, int], arguments: list[Any]) -> None:
        __tracebackhide__ = True

        def run(device: Device, given: list[Any]) -> float:
            __tracebackhide__ = True
            kernel = function.on(device)
            # Triton adds pointers to scratch memory, which its kernels for AMD do not use.
            unused = [None] * (kernel.info.parameter_count - len(given))
            block = self.metadata.num_warps * self.metadata.warp_size
            is_cooperative = self.metadata.launch_cooperative_grid
            return kernel.launch(grid, block, *given, *unused, lds=self.metadata.shared, cooperative=is_cooperative)

        if trials:
            trials[-1].measure(lambda device: run(device, [_left_unchanged(it) for it in arguments]))
        else:
            run(active_device(), arguments)
