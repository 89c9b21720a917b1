"""What a kernel needs to know of an array on the host: its type, and where its bytes are."""

import ctypes
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from . import _dlpack
from ._elements import BY_DLPACK, BY_DTYPE, BY_NAME, Element

_KINDS = {**dict.fromkeys("bhilqn", "i"), **dict.fromkeys("BHILQNP?c", "u"), **dict.fromkeys("efd", "f")}


@dataclass(frozen=True, eq=False)
class HostArray:
    """With no axes, it is a scalar."""

    owner: object  # Keeps the memory alive.
    address: int  # Of its first element.
    element: Element | None
    element_size: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # In bytes. None stands for C order.
    is_writable: bool

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.element_size

    @property
    def extent(self) -> tuple[int, int]:
        """The address of its lowest byte, and that after its highest."""
        if self.strides is None or self.size == 0:
            return self.address, self.address + self.size
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        below, above = sum(min(it, 0) for it in reaches), sum(max(it, 0) for it in reaches)
        return self.address + below, self.address + above + self.element_size

    @property
    def is_in_c_order(self) -> bool:
        return self.size == 0 or all(
            self.shape[axis] == 1 or stride == math.prod(self.shape[axis + 1 :]) * self.element_size
            for axis, stride in enumerate(self.strides or ())
        )

    @property
    def type(self) -> str:
        """As wavekiln_kernel_check_types takes it."""
        name = self.element.name if self.element and not self.element.is_narrow else ""
        return name + ("*" if self.shape else "")


def _address_of(view: memoryview) -> int:
    """ctypes' own way needs a view that is writable and contiguous."""
    # A Py_buffer, which starts with the address.
    buffer = (ctypes.c_size_t * 16)()
    with_strides = 0x18
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(view), buffer, with_strides)
    address: int = buffer[0]
    ctypes.pythonapi.PyBuffer_Release(buffer)
    return address


def _from_buffer(view: memoryview) -> HostArray:
    # The fields of a struct have their names between colons.
    codes = "".join(view.format.split(":")[::2])
    if view.itemsize > 1 and (">" in codes or "!" in codes):
        raise ValueError("the array is big-endian; convert it with astype to a little-endian type")
    if "O" in codes:
        raise ValueError("the array holds Python objects; convert it with astype to a type of number")
    element = BY_NAME.get(f"{_KINDS.get(view.format.lstrip('@=<'))}{8 * view.itemsize}")
    shape = view.shape or ()
    return HostArray(view, _address_of(view), element, view.itemsize, shape, view.strides, not view.readonly)


def _from_array_interface(array: Any, element: Element | None) -> HostArray:
    interface = array.__array_interface__
    order, kind, size = interface["typestr"][0], interface["typestr"][1], int(interface["typestr"][2:] or 0)
    if order == ">" or kind == "O" or not isinstance(interface.get("data"), tuple):
        raise ValueError("the array is not plain little-endian memory; pass numpy.asarray of it")
    address, is_read_only = interface["data"]
    element = element or BY_NAME.get(f"{kind}{8 * size}")
    shape, strides = interface["shape"], interface.get("strides")
    return HostArray((array, interface), address, element, size, shape, strides, not is_read_only)


def _from_dlpack(array: Any) -> HostArray:
    if array.__dlpack_device__()[0] not in _dlpack.HOST_DEVICES:
        raise ValueError("the array is in the memory of a GPU; move it to the host first")
    capsule = _dlpack.capsule_of(array)
    tensor, is_writable = _dlpack.tensor_in(capsule)
    size, spare_bits = divmod(tensor.bits * tensor.lanes, 8)
    if spare_bits:
        raise ValueError(f"the array has elements of {tensor.bits} bits; view it as bytes")
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = tuple(size * it for it in tensor.strides[: tensor.ndim]) if tensor.strides else None
    element = BY_DLPACK.get((tensor.code, size)) if tensor.lanes == 1 else None
    return HostArray(capsule, tensor.data + tensor.byte_offset, element, size, shape, strides, is_writable)


def strided_array(array: Any) -> HostArray:
    element = BY_DTYPE.get(str(getattr(array, "dtype", "")))
    has_interface = hasattr(array, "__array_interface__")
    # The buffer protocol has no code for these.
    if not (element and element.is_narrow):
        try:
            return _from_buffer(memoryview(array))
        except TypeError:
            pass
    if has_interface:
        return _from_array_interface(array, element)
    if hasattr(array, "__dlpack__"):
        return _from_dlpack(array)
    raise TypeError(f"a {type(array).__name__} is no array; pass one of NumPy's, or one that has __dlpack__")


def contiguous_array(array: Any) -> HostArray:
    """Refuses an array whose bytes a kernel would misread, as it is not told the strides."""
    found = strided_array(array)
    if not found.is_in_c_order:
        raise ValueError("the array is not contiguous in C order; pass numpy.ascontiguousarray of it")
    return found


@dataclass
class Stretch:
    """Host memory that holds one array, or several that overlap."""

    start: int
    end: int
    arrays: list[HostArray] = field(default_factory=list)

    @property
    def origin(self) -> int:
        """Where the copy on the device starts, so that each of the arrays stays aligned."""
        is_simple = all(array.address == self.start for array in self.arrays)
        # Going back to a multiple of 256 stays within a page.
        return self.start if is_simple else self.start // 256 * 256


def stretches_of(arrays: Iterable[HostArray]) -> list[Stretch]:
    stretches: list[Stretch] = []
    for array in sorted(arrays, key=lambda it: it.extent):
        start, end = array.extent
        if not stretches or start >= stretches[-1].end:
            stretches.append(Stretch(start, start))
        stretches[-1].end = max(stretches[-1].end, end)
        stretches[-1].arrays.append(array)
    return stretches
