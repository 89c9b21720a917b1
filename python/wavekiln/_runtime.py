"""Devices, and the memory, modules and kernels on them."""

import ctypes
import importlib
import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from . import _dlpack
from ._arrays import HostArray, Stretch, contiguous_array, stretches_of
from ._elements import BY_NAME
from ._errors import CheckError, Error
from ._handles import Handle, abandoned, encoded, json_of, option_list, pointers_to, raise_if
from ._library import library as _c
from .results import DeviceInfo, Finding, KernelInfo, Profile

Size = int | Sequence[int]


def _memory_of(array: HostArray) -> tuple[Any, int]:
    # An empty array may have no address.
    return array.address or b"", array.size


class Buffer(Handle):
    """Memory that stays on the device between launches.

    `numpy.asarray` and any library's `from_dlpack` give a copy of it on the host. That has the type and the shape
    of the array that was uploaded, and is else bytes.
    """

    def __init__(self, device: "Device", size: int) -> None:
        if not 0 <= size < 1 << 64:
            raise ValueError(f"a buffer cannot have {size} bytes")
        self._open(device, _c.wavekiln_buffer_create, device._pointer, size)

    def _open(self, device: "Device", make: Any, *arguments: object) -> None:
        super().__init__("buffer", make, *arguments)
        self.device = device
        self.size: int = _c.wavekiln_buffer_size(self._pointer)
        self.address: int = _c.wavekiln_buffer_address(self._pointer) or 0
        self.shape: tuple[int, ...] = (self.size,)
        self._element = BY_NAME["u8"]

    @property
    def dtype(self) -> str:
        """The name that NumPy or ml_dtypes has for its elements."""
        return self._element.dtype

    @property
    def itemsize(self) -> int:
        return self._element.size

    def write(self, array: Any) -> None:
        found = contiguous_array(array)
        raise_if(_c.wavekiln_buffer_write(self._pointer, *_memory_of(found)))

    def read_into(self, array: Any) -> None:
        found = contiguous_array(array)
        if not found.is_writable:
            raise ValueError("the array is read-only")
        raise_if(_c.wavekiln_buffer_read(self._pointer, *_memory_of(found)))

    def _read_as(self, dtype: str) -> Any:
        array = importlib.import_module("numpy").empty(self.shape, dtype)
        self.read_into(array)
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("a Buffer is on its device, and can only be copied to the host")
        if self._element.is_narrow:
            importlib.import_module("ml_dtypes")
        array = self._read_as(self.dtype)
        return array if dtype is None else array.astype(dtype, copy=False)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.CPU, 0

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> object:
        if copy is False:
            raise BufferError("a Buffer is on its device, and can only be copied to the host")
        # NumPy makes the capsule, but knows no narrow floats.
        capsule = self._read_as(f"u{self._element.size}").__dlpack__(**options)
        _dlpack.tensor_in(capsule)[0].code = self._element.dlpack_code
        return capsule


class _Variable(Buffer):
    def __init__(self, module: "Module", name: str) -> None:
        self._open(module.device, _c.wavekiln_module_variable, module._pointer, encoded(name))


class _Copy:
    """Arrays that overlap share one buffer, so the kernel sees them as the host does."""

    def __init__(self, device: "Device", stretch: Stretch) -> None:
        self.arrays, self.origin = stretch.arrays, stretch.origin
        self.memory = (ctypes.c_char * (stretch.end - self.origin)).from_address(self.origin)
        self.buffer = device.upload(self.memory)

    def address_of(self, array: HostArray) -> int:
        return self.buffer.address + array.address - self.origin

    def read_back(self) -> None:
        extents = {array.extent for array in self.arrays if array.is_writable}
        if extents == {(self.origin, self.origin + self.buffer.size)}:
            self.buffer.read_into(self.memory)
        elif extents:
            results = (ctypes.c_char * self.buffer.size)()
            self.buffer.read_into(results)
            for start, end in extents:
                ctypes.memmove(start, ctypes.addressof(results) + start - self.origin, end - start)


def _axes(size: Size) -> Any:
    sizes = list(size) if isinstance(size, Sequence) else [size]
    if not 1 <= len(sizes) <= 3 or not all(0 <= each < 1 << 32 for each in sizes):
        raise ValueError(f"{size!r} is not one, two or three sizes of 32 bits")
    return (ctypes.c_uint32 * 3)(*[*sizes, 1, 1][:3])


class Kernel(Handle):
    def __init__(self, module: "Module", name: str) -> None:
        super().__init__("kernel", _c.wavekiln_kernel_find, module._pointer, encoded(name))
        self.device: Device = module.device

    @cached_property
    def info(self) -> KernelInfo:
        return KernelInfo(json_of(_c.wavekiln_kernel_describe, self._pointer))

    def launch(self, grid: Size, block: Size, *arguments: Any, lds: int = 0, cooperative: bool = False) -> float:
        """Runs it, waits, and gives the seconds that this took without the copies. `grid` counts workgroups.

        An array is copied to the device, and back unless it is read-only. A NumPy or ctypes scalar is passed
        by value, and None as a null pointer. On a device that checks, a finding raises CheckError.
        """
        __tracebackhide__ = True
        if not 0 <= lds < 1 << 32:
            raise ValueError(f"a workgroup cannot have {lds} bytes of LDS")
        shape = _axes(grid), _axes(block), lds
        arrays = [self._array_of(argument) for argument in arguments]
        types = ["*" if isinstance(it, Buffer) else array.type for it, array in zip(arguments, arrays, strict=True)]
        raise_if(_c.wavekiln_kernel_check_types(self._pointer, pointers_to(map(str.encode, types)), len(types)))

        copies = [_Copy(self.device, each) for each in stretches_of(array for array in arrays if array.shape)]
        pointers = {array: ctypes.c_void_p(copy.address_of(array)) for copy in copies for array in copy.arrays}
        values = [bytes(pointers[it]) if it.shape else ctypes.string_at(it.address, it.size) for it in arrays]
        sizes = (ctypes.c_size_t * len(values))(*map(len, values))
        call = _c.wavekiln_kernel_launch_cooperative if cooperative else _c.wavekiln_kernel_launch
        start = time.perf_counter()
        try:
            self.device._wait_for(partial(call, self._pointer, *shape, pointers_to(values), sizes, len(values)))
        except BaseException as failure:
            findings = self.device._take_new_findings()
            # The checks know more about a fault than the launch does.
            if isinstance(failure, Error) and any(finding.rule == failure.rule for finding in findings):
                raise CheckError(findings) from None
            raise
        seconds = time.perf_counter() - start
        if self.device._gives_results:
            for copy in copies:
                copy.read_back()
        if findings := self.device._take_new_findings():
            raise CheckError(findings)
        return seconds

    def _array_of(self, argument: Any) -> HostArray:
        if isinstance(argument, HostArray):
            return argument
        if isinstance(argument, Buffer) and argument.device is not self.device:
            raise ValueError("the buffer belongs to another Device than the kernel")
        if argument is None or isinstance(argument, Buffer):
            return contiguous_array(ctypes.c_void_p(0 if argument is None else argument.address))
        if type(argument) in (bool, int, float):
            raise TypeError(f"{argument!r} has no fixed type; pass it as numpy.int32, numpy.float32 or the like")
        return contiguous_array(argument)


class Module(Handle):
    def __init__(self, device: "Device", image: bytes) -> None:
        super().__init__("module", _c.wavekiln_module_load, device._pointer, image, len(image))
        self.device = device

    @property
    def kernel_names(self) -> list[str]:
        return list(json_of(_c.wavekiln_module_describe, self._pointer)["kernels"])

    @property
    def variable_names(self) -> list[str]:
        return list(json_of(_c.wavekiln_module_describe, self._pointer)["variables"])

    def kernel(self, name: str | None = None) -> Kernel:
        """The name may be left out if there is only one."""
        names = self.kernel_names if name is None else [name]
        if len(names) != 1:
            raise ValueError(f"the module has {len(names)} kernels; name one of {names}")
        return Kernel(self, names[0])

    def variable(self, name: str) -> Buffer:
        return _Variable(self, name)


_entered: list["Device"] = []


def current_device() -> "Device | None":
    """That of the innermost `with Device(...)`, on which Triton's kernels run."""
    return _entered[-1] if _entered else None


class Device(Handle):
    """One of "emu:gfx942", "hip:0" and so on. Plain "emu" takes the target of the first code that it loads.

    The options are those of `wavekiln launch`, and only the emulator has them.
    """

    def __init__(
        self,
        id: str = "emu",
        *,
        check: bool = False,
        ignore: str | Iterable[str] = (),
        profile: bool = False,
        profile_only: bool = False,
        cold: bool = False,
    ) -> None:
        self._checks, self._profiles, self._gives_results = check, profile or profile_only, not profile_only
        self._counts: list[int | None] = []  # Of each finding, after the last launch.
        self._lock = threading.Lock()
        flags = {"check": check, "profile": profile, "profile-only": profile_only, "cold": cold}
        if ignore or any(flags.values()):
            options = option_list({**flags, "ignore": ignore})
            super().__init__("device", _c.wavekiln_device_open_watched, encoded(id), options)
        else:
            super().__init__("device", _c.wavekiln_device_open, encoded(id))

    def __enter__(self) -> "Device":
        _entered.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.pop()

    @property
    def info(self) -> DeviceInfo:
        return DeviceInfo(json_of(_c.wavekiln_device_describe, self._pointer))

    @property
    def findings(self) -> list[Finding]:
        """All that the checks have found so far."""
        if not self._checks:
            raise ValueError("the device checks nothing; open it with check=True")
        return [Finding(it) for it in json_of(_c.wavekiln_device_report, self._pointer)["findings"]]

    @property
    def profiles(self) -> list[Profile]:
        """One for each kernel that has been launched."""
        if not self._profiles:
            raise ValueError("the device predicts nothing; open it with profile=True")
        return [Profile(it) for it in json_of(_c.wavekiln_device_report, self._pointer)["kernels"]]

    def load(self, image: bytes | os.PathLike[str]) -> Module:
        return Module(self, Path(image).read_bytes() if isinstance(image, os.PathLike) else image)

    def upload(self, array: Any) -> Buffer:
        found = contiguous_array(array)
        buffer = Buffer(self, found.size)
        raise_if(_c.wavekiln_buffer_write(buffer._pointer, *_memory_of(found)))
        if found.element:
            buffer._element, buffer.shape = found.element, found.shape
        return buffer

    def _take_new_findings(self) -> list[Finding]:
        """A mistake that is made again only raises the count of its finding."""
        with self._lock:
            findings = self.findings if self._checks else []
            before, self._counts = dict(enumerate(self._counts)), [finding.count for finding in findings]
        return [finding for index, finding in enumerate(findings) if finding.count != before.get(index)]

    def _wait_for(self, launch: Callable[[], int | None]) -> None:
        """Python handles a signal only between its own statements, so the launch gets another thread."""
        __tracebackhide__ = True
        errors: list[int | None] = []
        ended = threading.Event()

        def work() -> None:
            try:
                errors.append(launch())
            finally:
                ended.set()

        threading.Thread(target=work, daemon=True).start()
        try:
            ended.wait()
        except BaseException:
            self._cancel_until(ended)
            for error in errors:
                _c.wavekiln_error_free(error)
            raise
        raise_if(errors[0])

    def _cancel_until(self, ended: threading.Event) -> None:
        # The launch may not have been queued yet.
        while not ended.wait(0.01):
            if refusal := _c.wavekiln_device_cancel(self._pointer):
                _c.wavekiln_error_free(refusal)
                abandoned.set()
                return


def profile(
    code: bytes | os.PathLike[str],
    grid: Size,
    block: Size,
    *arguments: Any,
    kernel: str | None = None,
    device: str = "emu",
    lds: int = 0,
    cold: bool = False,
) -> Profile:
    """Predicts the time of one launch on a card, from a sample of the grid. The arrays stay as they are."""
    emulator = Device(device, profile_only=True, cold=cold)
    emulator.load(code).kernel(kernel).launch(grid, block, *arguments, lds=lds)
    return emulator.profiles[0]
