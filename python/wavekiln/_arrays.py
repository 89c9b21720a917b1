"""What a kernel needs to know of an array: its type, and where its bytes are."""

import ctypes
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

_KINDS = {**dict.fromkeys("bhilqn", "i"), **dict.fromkeys("BHILQNP?c", "u"), **dict.fromkeys("efd", "f")}


def view_of(array: Any) -> memoryview:
    """Refuses an array whose bytes a kernel would misread."""
    view = memoryview(array)
    # The fields of a struct have their names between colons.
    codes = "".join(view.format.split(":")[::2])
    if not view.c_contiguous:
        raise ValueError("the array is not contiguous in C order; pass numpy.ascontiguousarray of it")
    if view.itemsize > 1 and (">" in codes or "!" in codes):
        raise ValueError("the array is big-endian; convert it with astype to a little-endian type")
    if "O" in codes:
        raise ValueError("the array holds Python objects; convert it with astype to a type of number")
    return view


def type_of(view: memoryview) -> str:
    """As wavekiln_kernel_check_types takes it."""
    kind = _KINDS.get(view.format.lstrip("@=<"))
    return (f"{kind}{8 * view.itemsize}" if kind else "") + ("*" if view.ndim else "")


def address_of(view: memoryview) -> int:
    """ctypes' own way needs a view that is writable."""
    # A Py_buffer, which starts with the address.
    buffer = (ctypes.c_size_t * 16)()
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(view), buffer, 0)
    address: int = buffer[0]
    ctypes.pythonapi.PyBuffer_Release(buffer)
    return address


@dataclass
class Stretch:
    """Host memory that holds one array, or several that overlap."""

    start: int
    end: int
    views: list[memoryview] = field(default_factory=list)

    @property
    def lead(self) -> int:
        """Bytes to put in front on the device, so that each of the arrays stays aligned."""
        return self.start % 256 if any(address_of(view) != self.start for view in self.views) else 0


def stretches_of(views: Iterable[memoryview]) -> list[Stretch]:
    stretches: list[Stretch] = []
    for view in sorted(views, key=address_of):
        start = address_of(view)
        if not stretches or start >= stretches[-1].end:
            stretches.append(Stretch(start, start))
        stretches[-1].end = max(stretches[-1].end, start + view.nbytes)
        stretches[-1].views.append(view)
    return stretches
