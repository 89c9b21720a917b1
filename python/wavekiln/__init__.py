"""Compiles GPU kernels and launches them on NumPy arrays, on a card or on the emulator.

    code = wavekiln.compile(Path("saxpy.ll"), target="gfx942")
    saxpy = wavekiln.Device("emu:gfx942").load(code).kernel("saxpy")
    saxpy.launch(4, 256, np.float32(3), x, y, np.int32(len(x)))

It needs no NumPy itself: anything with the buffer protocol serves.
"""

import ctypes
import json
import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ._arrays import Stretch, address_of, stretches_of, type_of, view_of
from ._library import library as _c

__all__ = ["Buffer", "Device", "Error", "Kernel", "Module", "compile", "inspect"]
__version__: str = _c.wavekiln_version().decode()


class Error(Exception):
    """`rule` is a stable name such as "not-a-kernel"."""

    def __init__(self, text: str, rule: str = "", message: str = "", fix: str = "") -> None:
        super().__init__(text)
        self.rule, self.message, self.fix = rule, message, fix


def _check(error: int | None) -> None:
    if error is None:
        return
    parts = [getattr(_c, f"wavekiln_error_{part}")(error) for part in ("text", "rule", "message", "fix")]
    _c.wavekiln_error_free(error)
    raise Error(*(part.decode(errors="replace") for part in parts))


def _text(value: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{value!r} has a null character")
    return encoded


# Set when a card has been left with a kernel that may never end. Freeing anything would wait for it.
_abandoned = threading.Event()


def _free(kind: str, pointer: ctypes.c_void_p) -> None:
    if not _abandoned.is_set():
        getattr(_c, f"wavekiln_{kind}_free")(pointer)


class _Handle:
    def __init__(self, kind: str, make: Any, *arguments: object) -> None:
        self._pointer = ctypes.c_void_p()
        _check(make(*arguments, ctypes.byref(self._pointer)))
        weakref.finalize(self, _free, kind, self._pointer)


def _output(make: Any, *arguments: object) -> bytes:
    output = _Handle("output", make, *arguments)
    if said := _c.wavekiln_output_warnings(output._pointer):
        warnings.warn(said.decode(errors="replace").rstrip(), stacklevel=3)
    return ctypes.string_at(_c.wavekiln_output_data(output._pointer), _c.wavekiln_output_size(output._pointer))


def compile(
    source: str | bytes | os.PathLike[str],
    *,
    target: str | Sequence[str] = (),
    name: str = "source",
    format: str = "bin",
    opt_level: int = 3,
    code_object_version: int = 0,
    kernels: Iterable[str] = (),
    llvm_flags: Iterable[str] = (),
    hip_flags: Iterable[str] = (),
    cache: bool = True,
) -> bytes:
    """A path is read, and text or bytes are the source itself, whose `name` may tell its language."""
    if isinstance(source, os.PathLike):
        name, source = os.fspath(source), Path(source).read_bytes()
    contents = source.encode() if isinstance(source, str) else source
    lists = {
        "target": target,
        "kernel": kernels,
        "mllvm": llvm_flags,
        "hip-flag": hip_flags,
    }
    options = [f"format={format}", f"O={opt_level}", f"code-object-version={code_object_version}", f"cache={cache:d}"]
    for key, values in lists.items():
        options += [f"{key}={value}" for value in ([values] if isinstance(values, str) else values)]
    words = (ctypes.c_char_p * (len(options) + 1))(*map(_text, options))
    return _output(_c.wavekiln_compile, _text(name), contents, len(contents), words)


def inspect(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What `wavekiln inspect --json` gives."""
    described: dict[str, Any] = json.loads(_output(_c.wavekiln_inspect, _text(path)))
    return described


def _memory_of(view: memoryview) -> tuple[Any, int]:
    # An empty array may have no address.
    return address_of(view) or b"", view.nbytes


class Buffer(_Handle):
    """Memory that stays on the device between launches."""

    def __init__(self, device: "Device", size: int) -> None:
        if not 0 <= size < 1 << 64:
            raise ValueError(f"a buffer cannot have {size} bytes")
        super().__init__("buffer", _c.wavekiln_buffer_create, device._pointer, size)
        self.device, self.size = device, size
        self.address: int = _c.wavekiln_buffer_address(self._pointer) or 0

    def write(self, array: Any) -> None:
        view = view_of(array)
        _check(_c.wavekiln_buffer_write(self._pointer, *_memory_of(view)))

    def read_into(self, array: Any) -> None:
        view = view_of(array)
        if view.readonly:
            raise ValueError("the array is read-only")
        _check(_c.wavekiln_buffer_read(self._pointer, *_memory_of(view)))


class _Copy:
    """Arrays that overlap share one buffer, so the kernel sees them as the host does."""

    def __init__(self, device: "Device", stretch: Stretch) -> None:
        self.views, self.origin = stretch.views, stretch.start - stretch.lead
        # Going back to a multiple of 256 stays within a page.
        self.memory = (ctypes.c_char * (stretch.end - self.origin)).from_address(self.origin)
        self.buffer = device.upload(self.memory)

    def offset_of(self, view: memoryview) -> int:
        return address_of(view) - self.origin

    def read_back(self) -> None:
        writable = [view for view in self.views if not view.readonly]
        if len(writable) == 1 and self.offset_of(writable[0]) == 0:
            self.buffer.read_into(writable[0])
        elif writable:
            results = (ctypes.c_char * self.buffer.size)()
            self.buffer.read_into(results)
            for view in writable:
                ctypes.memmove(address_of(view), ctypes.addressof(results) + self.offset_of(view), view.nbytes)


def _axes(size: int | Sequence[int]) -> Any:
    sizes = list(size) if isinstance(size, Sequence) else [size]
    if not 1 <= len(sizes) <= 3 or not all(0 <= each < 1 << 32 for each in sizes):
        raise ValueError(f"{size!r} is not one, two or three sizes of 32 bits")
    return (ctypes.c_uint32 * 3)(*[*sizes, 1, 1][:3])


def _strings(items: Iterable[bytes]) -> Any:
    listed = list(items)
    return (ctypes.c_char_p * len(listed))(*listed)


class Kernel(_Handle):
    def __init__(self, module: "Module", name: str) -> None:
        super().__init__("kernel", _c.wavekiln_kernel_find, module._pointer, _text(name))
        self.device: Device = module.device

    def launch(self, grid: int | Sequence[int], block: int | Sequence[int], *arguments: Any, lds: int = 0) -> None:
        """Runs it and waits. `grid` counts workgroups.

        An array is copied to the device, and back unless it is read-only. A NumPy or ctypes scalar is passed
        by value, and None as a null pointer.
        """
        if not 0 <= lds < 1 << 32:
            raise ValueError(f"a workgroup cannot have {lds} bytes of LDS")
        shape = _axes(grid), _axes(block), lds
        views = [self._view_of(argument) for argument in arguments]
        types = ["*" if isinstance(it, Buffer) else type_of(view) for it, view in zip(arguments, views, strict=True)]
        _check(_c.wavekiln_kernel_check_types(self._pointer, _strings(map(str.encode, types)), len(types)))

        copies = [_Copy(self.device, each) for each in stretches_of(view for view in views if view.ndim)]
        addresses = {id(view): copy.buffer.address + copy.offset_of(view) for copy in copies for view in copy.views}
        values = [bytes(ctypes.c_void_p(addresses[id(view)]) if view.ndim else view) for view in views]
        sizes = (ctypes.c_size_t * len(values))(*map(len, values))
        self.device._wait_for(
            partial(_c.wavekiln_kernel_launch, self._pointer, *shape, _strings(values), sizes, len(values))
        )
        for copy in copies:
            copy.read_back()

    def _view_of(self, argument: Any) -> memoryview:
        if isinstance(argument, Buffer) and argument.device is not self.device:
            raise ValueError("the buffer belongs to another Device than the kernel")
        if argument is None or isinstance(argument, Buffer):
            return memoryview(ctypes.c_void_p(0 if argument is None else argument.address))
        if type(argument) in (bool, int, float):
            raise TypeError(f"{argument!r} has no fixed type; pass it as numpy.int32, numpy.float32 or the like")
        return view_of(argument)


class Module(_Handle):
    def __init__(self, device: "Device", image: bytes) -> None:
        super().__init__("module", _c.wavekiln_module_load, device._pointer, image, len(image))
        self.device = device

    def kernel(self, name: str) -> Kernel:
        return Kernel(self, name)


class Device(_Handle):
    """One of "emu:gfx942", "hip:0" and so on. Plain "emu" takes the target of the first code that it loads."""

    def __init__(self, id: str = "emu") -> None:
        super().__init__("device", _c.wavekiln_device_open, _text(id))

    def load(self, image: bytes) -> Module:
        return Module(self, image)

    def upload(self, array: Any) -> Buffer:
        buffer = Buffer(self, memoryview(array).nbytes)
        buffer.write(array)
        return buffer

    def _wait_for(self, launch: Callable[[], int | None]) -> None:
        """Python handles a signal only between its own statements, so the launch gets another thread."""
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
        _check(errors[0])

    def _cancel_until(self, ended: threading.Event) -> None:
        # The launch may not have been queued yet.
        while not ended.wait(0.01):
            if refusal := _c.wavekiln_device_cancel(self._pointer):
                _c.wavekiln_error_free(refusal)
                _abandoned.set()
                return
