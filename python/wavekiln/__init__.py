"""Compiles GPU kernels and launches them on NumPy arrays, on a card or on the emulator.

    code = wavekiln.compile(Path("saxpy.ll"), target="gfx942")
    saxpy = wavekiln.Device("emu:gfx942").load(code).kernel("saxpy")
    saxpy.launch(4, 256, np.float32(3), x, y, np.int32(len(x)))

It needs no NumPy itself: anything with the buffer protocol serves.
"""

import ctypes
import json
import os
import warnings
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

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


class _Handle:
    def __init__(self, kind: str, make: Any, *arguments: object) -> None:
        self._pointer = ctypes.c_void_p()
        _check(make(*arguments, ctypes.byref(self._pointer)))
        weakref.finalize(self, getattr(_c, f"wavekiln_{kind}_free"), self._pointer)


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
        "target": [target] if isinstance(target, str) else target,
        "kernel": kernels,
        "mllvm": llvm_flags,
        "hip-flag": hip_flags,
    }
    options = [f"format={format}", f"O={opt_level}", f"code-object-version={code_object_version}", f"cache={cache:d}"]
    options += [f"{key}={value}" for key, values in lists.items() for value in values]
    words = (ctypes.c_char_p * (len(options) + 1))(*map(_text, options))
    return _output(_c.wavekiln_compile, _text(name), contents, len(contents), words)


def inspect(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What `wavekiln inspect --json` gives."""
    described: dict[str, Any] = json.loads(_output(_c.wavekiln_inspect, _text(path)))
    return described


def _memory_of(array: Any) -> tuple[Any, int]:
    """Something that ctypes passes as a pointer to the array's bytes, and their number."""
    view = memoryview(array)
    if not view.c_contiguous:
        raise ValueError("the array is not contiguous in C order; pass numpy.ascontiguousarray of it")
    return view.tobytes() if view.readonly else (ctypes.c_char * view.nbytes).from_buffer(view), view.nbytes


class Buffer(_Handle):
    """Memory that stays on the device between launches."""

    def __init__(self, device: "Device", size: int) -> None:
        if not 0 <= size < 1 << 64:
            raise ValueError(f"a buffer cannot have {size} bytes")
        super().__init__("buffer", _c.wavekiln_buffer_create, device._pointer, size)
        self.size = size
        self.address: int = _c.wavekiln_buffer_address(self._pointer) or 0

    def write(self, array: Any) -> None:
        _check(_c.wavekiln_buffer_write(self._pointer, *_memory_of(array)))

    def read_into(self, array: Any) -> None:
        if memoryview(array).readonly:
            raise ValueError("the array is read-only")
        _check(_c.wavekiln_buffer_read(self._pointer, *_memory_of(array)))


def _axes(size: int | Sequence[int]) -> Any:
    sizes = list(size) if isinstance(size, Sequence) else [size]
    if not 1 <= len(sizes) <= 3 or not all(0 <= each < 1 << 32 for each in sizes):
        raise ValueError(f"{size!r} is not one, two or three sizes of 32 bits")
    return (ctypes.c_uint32 * 3)(*[*sizes, 1, 1][:3])


class Kernel(_Handle):
    def __init__(self, module: "Module", name: str) -> None:
        super().__init__("kernel", _c.wavekiln_kernel_find, module._pointer, _text(name))
        self.device: Device = module.device

    def launch(self, grid: int | Sequence[int], block: int | Sequence[int], *arguments: Any, lds: int = 0) -> None:
        """Runs it and waits. `grid` counts workgroups.

        An array is copied to the device, and back unless it is read-only. A NumPy or ctypes scalar is passed
        by value, and None as a null pointer.
        """
        copies: dict[int, tuple[Any, Buffer]] = {}
        values = [self._value_of(argument, copies) for argument in arguments]
        pointers = (ctypes.c_char_p * len(values))(*values)
        sizes = (ctypes.c_size_t * len(values))(*map(len, values))
        _check(_c.wavekiln_kernel_launch(self._pointer, _axes(grid), _axes(block), lds, pointers, sizes, len(values)))
        for array, buffer in copies.values():
            if not memoryview(array).readonly:
                buffer.read_into(array)

    def _value_of(self, argument: Any, copies: dict[int, tuple[Any, Buffer]]) -> bytes:
        if argument is None or isinstance(argument, Buffer):
            return bytes(ctypes.c_void_p(0 if argument is None else argument.address))
        if type(argument) in (bool, int, float):
            raise TypeError(f"{argument!r} has no fixed type; pass it as numpy.int32, numpy.float32 or the like")
        if memoryview(argument).ndim == 0:
            return memoryview(argument).tobytes()
        if id(argument) not in copies:
            copies[id(argument)] = argument, self.device.upload(argument)
        return self._value_of(copies[id(argument)][1], copies)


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
